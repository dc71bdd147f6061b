"""The text of a .env: setting keys in it, while every other byte stays as it was."""

import re
from collections.abc import Mapping

_ASSIGNMENT = re.compile(
    r"""
    (?: ^ | (?<=\r) | (?<=\A\ufeff) )           # the start of a line
    (?P<lead>
        [ \t]* (?:export[ \t]+)?
        (?P<key> [A-Za-z_][A-Za-z0-9_.-]* ) [ \t]* =
        (?: [ \t]+ (?![ \t\#]) )?               # space, unless a comment follows it
    )
    (?P<value>
        "(?:\\.|[^"\\])*" | '[^']*' | `[^`]*`   # a quoted value, which may span lines
      | [^\r\n]*? (?= [ \t]+\# | [\r\n] | \Z )  # or a bare one, up to a comment
    )
    """,
    re.M | re.S | re.X,
)


def assigned(content: str) -> dict[str, str]:
    """Each key's last value, as it is written."""
    return {found["key"]: found["value"] for found in _ASSIGNMENT.finditer(content)}


def with_values(content: str, values: Mapping[str, str]) -> str:
    """The text with these keys set where they are, or else added at its end.

    A value that `quoted` has no form for is left out.
    """
    written = {key: form for key, value in values.items() if (form := quoted(value)) is not None}
    missing = dict(written)

    def replace(assignment: re.Match[str]) -> str:
        key = assignment["key"]
        if key not in written:
            return assignment[0]
        missing.pop(key, None)
        return assignment["lead"] + written[key]

    content = _ASSIGNMENT.sub(replace, content)
    newline = "\r\n" if "\r\n" in content else "\n"
    if missing and content.removeprefix("\ufeff") and not content.endswith(("\n", "\r")):
        content += newline
    return content + "".join(f"{key}={form}{newline}" for key, form in missing.items())


def quoted(value: str) -> str | None:
    """A form that dotenv libraries read back unchanged, or None if there is none.

    They disagree about every escape, so none is used. The first two forms suit a shell as well.
    The others may not, so they never hold a shell's operators or command substitutions.
    """
    if re.fullmatch(r"[\w@%+=:,./-]*", value):
        return value
    if not re.search(r"['\r]|\\\\|\\\Z", value):
        return f"'{value}'"
    if not re.search(r"""["\\`\r]|\$[({\[]""", value):
        return f'"{value}"'
    if not re.search(r"""[#\r\n`;&|<>()]|\$[{\[]|\A['"\s]|\s\Z""", value):
        return value
    return None
