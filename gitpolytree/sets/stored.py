"""Versioned JSON files, read field by field. One that we cannot read is never overwritten."""

import json
import math
from collections.abc import Callable, Mapping
from enum import Enum
from typing import Any, TypeVar

from gitpolytree import files
from gitpolytree.errors import PolyError

FORMAT = 1

Value = TypeVar("Value")
Choice = TypeVar("Choice", bound=Enum)
Json = dict[str, Any]


class UnreadableError(PolyError):
    pass


def expect(value: object, kind: type[Value], name: str) -> Value:
    """The value, if it has this type. `read` turns the ValueError into a message."""
    if type(value) is not kind:
        raise ValueError(f"'{name}' is not of the type {kind.__name__}")
    if kind is str and "\0" in str(value):
        raise ValueError(f"'{name}' holds a NUL")
    return value


class Fields:
    """One JSON object. A field that is absent is null, or empty if it holds a collection."""

    def __init__(self, data: object) -> None:
        self._data: Json = expect(data, dict, "an entry")

    def get(self, name: str, kind: type[Value]) -> Value:
        return expect(self._data.get(name), kind, name)

    def optional(self, name: str, kind: type[Value]) -> Value | None:
        return None if self._data.get(name) is None else self.get(name, kind)

    def flag(self, name: str) -> bool:
        return self.optional(name, bool) or False

    def time(self, name: str) -> float:
        value = self._data.get(name)
        seconds = float(value) if type(value) is int else self.get(name, float)
        if not math.isfinite(seconds):
            raise ValueError(f"'{name}' is not a time")
        return seconds

    def choice(self, name: str, kind: type[Choice]) -> Choice:
        return kind(self.get(name, str))

    def list_of(self, name: str, kind: type[Value]) -> list[Value]:
        return [expect(item, kind, name) for item in self.optional(name, list) or ()]

    def dict_of(self, name: str, kind: type[Value]) -> dict[str, Value]:
        items = self.optional(name, dict) or {}
        return {key: expect(item, kind, name) for key, item in items.items()}

    def pairs(self, name: str) -> list[tuple[str, str]]:
        rows = self.list_of(name, list)
        return [(expect(first, str, name), expect(second, str, name)) for first, second in rows]

    def child(self, name: str) -> "Fields":
        return Fields(self.get(name, dict))

    def children(self, name: str) -> list["Fields"]:
        return [Fields(item) for item in self.list_of(name, dict)]


def read(path: str, build: Callable[[Fields], Value]) -> Value | None:
    """What `build` makes of the file, or None if there is no such file."""
    content = files.read_bytes(path)
    if content is None:
        return None
    try:
        fields = Fields(json.loads(content))
        version = fields.get("format", int)
        if version > FORMAT:
            raise UnreadableError(
                f"{path} has format {version}, from a newer git poly",
                "upgrade git-polytree; the file was left as it is",
            )
        return build(fields)
    except (ValueError, OverflowError, RecursionError) as error:
        hint = "fix the file or move it away; it was left as it is, and so were the worktrees"
        raise UnreadableError(f"cannot read {path}: {error}", hint) from None


def read_cache(path: str, build: Callable[[Fields], Value]) -> Value:
    """For a file that we can do without. If it is absent or damaged, it has no fields."""
    try:
        return build(Fields(json.loads(files.read_bytes(path) or b"{}")))
    except (ValueError, RecursionError):
        return build(Fields({}))


def write(path: str, data: Mapping[str, Any], *, durable: bool = True) -> None:
    content = json.dumps({"format": FORMAT, **data}) + "\n"
    files.write(path, content, mode=0o600, durable=durable)
