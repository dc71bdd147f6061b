"""Reading one value as a person would type it. It means what they meant, or it is refused."""

import os
import re
import shlex

from gitpolytree import spelling
from gitpolytree.config.keys import Key, ValueKind

TRUE_WORDS = ("true", "yes", "on")
FALSE_WORDS = ("false", "no", "off", "")

# Each opening quote with its closing one. Some editors put in the curly ones unasked.
_QUOTES = {"'": "'", '"': '"', "\u2018": "\u2019", "\u201c": "\u201d"}
_VARIABLE = r"\$([A-Za-z_]\w*)|\$\{([A-Za-z_]\w*)\}"
_MOST_DIGITS = 9
_PATTERN_KEYS = ("copy", "symlink", "exclude")


class BadValueError(ValueError):
    """`problem` continues the sentence "KEY is 'VALUE' in FILE, ..."."""

    def __init__(self, problem: str, hint: str) -> None:
        super().__init__(problem)
        self.problem = problem
        self.hint = hint


def parse(key: Key, typed: str | None, folder: str) -> str:
    """The value in its one standard spelling. A relative path starts at `folder`."""
    if typed is None:
        if key.kind is ValueKind.BOOL:
            return "true"
        raise _expected("a value")
    if key.kind is ValueKind.COMMAND:
        return _command(typed.strip())

    value = unquoted(typed.strip()).strip()
    if key.name in _PATTERN_KEYS:
        _check_pattern(value)
    match key.kind:
        case ValueKind.BOOL:
            return _boolean(value)
        case ValueKind.NUMBER:
            return _number(value)
        case ValueKind.CHOICE:
            return _choice(value, key.choices)
        case ValueKind.PATH if value:
            return parse_path(value, folder)
        case ValueKind.NAME_OR_PATH if is_path_like(value) or value.startswith("$"):
            return parse_path(value, folder)
    return value


def unquoted(value: str) -> str:
    """Without quotes around the whole of it. Git keeps single ones, and any given with `git -c`."""
    closing = _QUOTES.get(value[:1])
    if closing and value.find(closing, 1) == len(value) - 1:
        return value[1:-1]
    return value


def _expected(what: str) -> BadValueError:
    return BadValueError(f"not {what}", f"set it to {what}")


def _command(value: str) -> str:
    """Quotes are the shell's to read. Only those that change nothing go, so that 'off' is off."""
    word = unquoted(value)
    return word if not word or shlex.quote(word) == word else value


def _check_pattern(value: str) -> None:
    """A path on the machine would match nothing, and so a file to exclude would be copied."""
    pattern = value.removeprefix("!")
    home = os.path.expanduser("~").rstrip("/")
    if re.match(rf"(~\w*|{_VARIABLE})/", pattern) or (home and pattern.startswith(f"{home}/")):
        name = os.path.basename(pattern.rstrip("/"))
        raise BadValueError(
            "but a pattern starts at the top of each repo, and cannot name a place outside it",
            f"write it as you would in .gitignore, such as '{name}'",
        )


def _boolean(value: str) -> str:
    if value.lower() in TRUE_WORDS:
        return "true"
    if value.lower() in FALSE_WORDS:
        return "false"
    digits = value.removeprefix("-")
    if digits.isdecimal():
        return "true" if digits.strip("0") else "false"
    raise _expected("true or false")


def _number(value: str) -> str:
    if not value.isdecimal() or len(value) > _MOST_DIGITS:
        raise _expected("a whole number")
    return value


def _choice(value: str, choices: tuple[str, ...]) -> str:
    if value.lower() in choices:
        return value.lower()
    expected = f"one of {', '.join(choices)}"
    raise BadValueError(
        f"not {expected}", spelling.suggest(value, choices, f"set it to {expected}")
    )


def is_path_like(value: str) -> bool:
    """Whether a word that could be a name or a path is a path."""
    trimmed = value.rstrip("/")
    return "/" in trimmed or trimmed in (".", "..") or value.startswith(("~", "/"))


def parse_path(value: str, folder: str) -> str:
    """An absolute path, with `~` and variables expanded as a shell would have."""
    if "\r" in value:  # git reads a file whose lines end in CR alone as one line
        raise BadValueError("which has a carriage return", "save the file with Unix line endings")
    if value[:1] in _QUOTES:
        raise BadValueError("which has a quote that is not around all of it", "take the quote out")
    if "$" in value and not _names_a_real_dollar(value):
        value = _expand_variables(value)
    path = os.path.expanduser(value)
    if path.startswith("~"):
        user = path[1:].partition("/")[0]
        raise BadValueError(f"but there is no user '{user}'", f"did you mean ~/{path[1:]}?")
    return os.path.normpath(os.path.join(folder, path))


def _names_a_real_dollar(value: str) -> bool:
    """Whether the path leads through a folder that does have a $ in its name."""
    before, dollar, after = value.rpartition("$")
    folder = os.path.expanduser(before + dollar + after.partition("/")[0])
    return os.path.isabs(folder) and os.path.exists(folder)


def _expand_variables(value: str) -> str:
    def value_of(variable: re.Match[str]) -> str:
        name = variable[1] or variable[2]
        if not os.environ.get(name):
            raise BadValueError(f"but ${name} is not set", "export it, or spell the path out")
        return os.environ[name]

    if re.search(r"\$[({]", re.sub(_VARIABLE, "", value)):
        raise BadValueError("but only $NAME and ${NAME} are expanded", "spell the path out")
    return re.sub(_VARIABLE, value_of, value)
