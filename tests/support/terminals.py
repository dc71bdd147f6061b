"""The command lines that terminals are given, in a form that can be compared."""

import re


def plain(world, words):
    """The words, with spaces inside one shown as +."""
    line = " ".join(word.replace(" ", "+") for word in words).replace(
        str(world.root / "f/api"), "DIR"
    )
    return re.sub(r"/[\w/.-]*git-poly-\w+\.sh", "SCRIPT", line)
