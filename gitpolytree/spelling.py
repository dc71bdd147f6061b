"""Guessing what a misspelt word was meant to be."""

import difflib
from collections.abc import Iterable


def nearest(word: str, known: Iterable[str], cutoff: float = 0.65) -> str | None:
    """The known name that the word is most likely a misspelling of."""
    # The dashes that all options share would make any two of them look alike.
    by_folded_name = {name.casefold().lstrip("-"): name for name in known}
    folded = word.casefold().lstrip("-")
    close = difflib.get_close_matches(folded, by_folded_name, n=1, cutoff=cutoff)
    return by_folded_name[close[0]] if close else None


def suggest(word: str, known: Iterable[str], otherwise: str) -> str:
    """A hint that names what the user may have meant."""
    names = list(known)
    close = nearest(word, names)
    if not close and len(word) > 1:
        close = next((name for name in names if word.casefold() in name.casefold()), None)
    return f"did you mean '{close}'?" if close else otherwise
