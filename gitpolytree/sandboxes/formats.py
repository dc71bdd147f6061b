"""Reading and writing other programs' settings, so that a sandbox can get an edited copy."""

import datetime
import json
import re
import tomllib
from typing import Any

Table = dict[str, Any]

_STRING_OR_COMMENT = re.compile(r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/', re.S)
_STRING_OR_LAST_COMMA = re.compile(r'("(?:\\.|[^"\\])*")|,(?=\s*[]}])')
_BARE_KEY = re.compile(r"[A-Za-z0-9_-]+")


def from_json(content: str) -> Table | None:
    """None unless it is an object. Comments and trailing commas are allowed."""
    for pattern in (_STRING_OR_COMMENT, _STRING_OR_LAST_COMMA):
        content = pattern.sub(lambda match: match[1] or "", content)
    try:
        data = json.loads(content)
    except (ValueError, RecursionError):
        return None
    return data if isinstance(data, dict) else None


def from_toml(content: str) -> Table | None:
    try:
        return tomllib.loads(content)
    except (ValueError, RecursionError):
        return None


def child(table: Table, key: str) -> Table:
    """The table under a key. It is empty if something else is there."""
    value = table.get(key)
    return value if isinstance(value, dict) else {}


def only(table: Table, keys: tuple[str, ...]) -> Table:
    return {key: value for key, value in table.items() if key in keys}


def without(table: Table, keys: tuple[str, ...]) -> Table:
    return {key: value for key, value in table.items() if key not in keys}


def to_toml(table: Table, above: tuple[str, ...] = ()) -> str:
    """`above` names the tables that hold this one."""
    content = f"[{'.'.join(map(_toml_key, above))}]\n" if above else ""
    for key, value in table.items():
        if not isinstance(value, dict):
            content += f"{_toml_key(key)} = {_toml_value(value)}\n"
    for key, value in table.items():
        if isinstance(value, dict):
            content += to_toml(value, (*above, key))
    return content


def _toml_key(key: str) -> str:
    return key if _BARE_KEY.fullmatch(key) else _toml_value(key)


def _toml_value(value: object) -> str:
    if isinstance(value, dict):
        pairs = [f"{_toml_key(key)} = {_toml_value(item)}" for key, item in value.items()]
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(_toml_value(item) for item in value) + "]"
    if isinstance(value, datetime.date | datetime.time | float):
        return str(value)
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
