"""Cutting a reply to a size that a model accepts, with an offset for the rest."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import zip_longest
from typing import IO, Any, NamedTuple

from gitpolytree import process
from gitpolytree.sets.stored import Json

# Claude Code takes 25,000 tokens. A reply is sent twice, as text and as data, and hashes and
# numbers can be as dense as two bytes to a token.
MOST_BYTES = 22_000
_PATCH_BYTES = 14_000
_MOST_ITEMS = 20
_LONGEST_TEXT = 1000
_LONG_LISTS = ("files", "commits")

_FILE_HEADER = re.compile(rb'^diff --git "?a/([^/\n]*)', re.M)


class _Row(NamedTuple):
    """The smallest part of a reply: a set, one of its repos, or a file or commit of that."""

    set: Json
    repo: Json | None = None
    list_name: str = ""
    item: Json | None = None


class _Section(NamedTuple):
    """One file's part of a patch."""

    size: int
    start: int


def size_of(value: object) -> int:
    return len(json.dumps(value, ensure_ascii=False).encode(errors="replace"))


def fit(data: Json, offset: int) -> Json:
    """As many rows as fit, from the offset on. If some are left, `next_offset` says where."""
    if not offset and size_of(data) <= MOST_BYTES:
        return data

    page: Json = {key: _shortened(value) for key, value in data.items() if key != "sets"}
    if "patch" in data:
        page["patch"] = data["patch"]
    page |= {"sets": [], "truncated": True}
    room = MOST_BYTES - size_of(page)
    rows = list(_rows(data.get("sets", ())))
    previous = None
    for position in range(offset, len(rows)):
        room -= _add(page["sets"], rows[position], previous)
        previous = rows[position]
        if room < _LONGEST_TEXT and position + 1 < len(rows):
            # A patch has an offset of its own, and the files beside it are only a guide.
            page.setdefault("next_offset", position + 1)
            return page
    page["truncated"] = page.get("next_offset") is not None
    return page


def checkpoints_page(data: Json, offset: int) -> Json:
    """A part of a set's checkpoints. They belong to no repo, so `fit` has no rows for them."""
    (a_set,) = data["sets"]
    end = offset + _MOST_ITEMS
    has_more = end < len(a_set["checkpoints"])
    return {
        "sets": [a_set | {"checkpoints": a_set["checkpoints"][offset:end]}],
        "truncated": has_more,
        "next_offset": end if has_more else None,
    }


def _rows(sets: Iterable[Json]) -> Iterator[_Row]:
    for a_set in sets:
        if not a_set.get("repos"):
            yield _Row(a_set)
        for repo in a_set.get("repos", ()):
            name = next((name for name in _LONG_LISTS if isinstance(repo.get(name), list)), "")
            if name and repo[name]:
                yield from (_Row(a_set, repo, name, item) for item in repo[name])
            else:
                yield _Row(a_set, repo)


def _add(sets: list[Json], row: _Row, previous: _Row | None) -> int:
    """Put the row into the page, with its set and repo if they are new. Returns the bytes added."""
    added = []
    if not previous or previous.set is not row.set:
        sets.append(_shortened(row.set | {"repos": []}))
        added.append(size_of(sets[-1]))
    repos = sets[-1]["repos"]
    if row.repo and (not previous or previous.repo is not row.repo):
        repos.append(_shortened(row.repo | {row.list_name: []} if row.item else row.repo))
        added.append(size_of(repos[-1]))
    if row.item:
        repos[-1][row.list_name].append(_shortened(row.item))
        added.append(size_of(repos[-1][row.list_name][-1]))
    return sum(size + len(", ") for size in added)


def _shortened(value: Any) -> Any:
    """The value with each long text and list cut, and marked by an ellipsis."""
    if isinstance(value, str) and len(value) > _LONGEST_TEXT:
        return value[:_LONGEST_TEXT] + "…"
    if isinstance(value, dict):
        return {key: _shortened(each) for key, each in value.items()}
    if isinstance(value, list):
        kept = [_shortened(each) for each in value[:_MOST_ITEMS]]
        return kept if len(value) <= _MOST_ITEMS else [*kept, "…"]
    return value


def patch_page(pieces: Iterable[bytes], offset: int) -> Json:
    """A part of the patch. The offset counts its bytes."""
    with process.scratch_file() as file:
        by_member = _write_and_index(pieces, file)
        total = file.tell()
        sections = [_Section(total, 0)] if total <= _PATCH_BYTES else _taking_turns(by_member)
        page = _read(file, sections, offset)

    # JSON's escapes can make the text several times as long.
    while size_of(page.decode(errors="replace")) > _PATCH_BYTES + _PATCH_BYTES // 4:
        page = page[: len(page) * 3 // 4]
    if offset + len(page) < total and b"\n" in page:
        page = page[: page.rindex(b"\n") + 1]
    end = offset + len(page)
    return {
        "patch": page.decode(errors="replace"),
        "truncated": end < total,
        "next_offset": end if end < total else None,
    }


def _write_and_index(pieces: Iterable[bytes], file: IO[bytes]) -> list[list[_Section]]:
    starts = []
    for piece in pieces:
        before = file.tell()
        starts += [(before + found.start(), found[1]) for found in _FILE_HEADER.finditer(piece)]
        file.write(piece)

    by_member: dict[bytes, list[_Section]] = {}
    ends = [start for start, _ in starts[1:]] + [file.tell()]
    for (start, member), end in zip(starts, ends, strict=False):
        by_member.setdefault(member, []).append(_Section(end - start, start))
    return list(by_member.values())


def _taking_turns(by_member: list[list[_Section]]) -> list[_Section]:
    """An order in which neither one huge file nor one member's many files hide the others."""
    turns = zip_longest(*(sorted(sections) for sections in by_member))
    order = [section for turn in turns for section in turn if section]
    return sorted(order, key=lambda section: section.size > _PATCH_BYTES // 2)


def _read(file: IO[bytes], sections: list[_Section], offset: int) -> bytes:
    page = b""
    for size, start in sections:
        if offset < size and len(page) < _PATCH_BYTES:
            file.seek(start + offset)
            page += file.read(min(size - offset, _PATCH_BYTES - len(page)))
        offset = max(offset - size, 0)
    return page
