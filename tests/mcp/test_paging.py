"""Replies that fit a model's limit."""

import json
import random

import pytest

from gitpolytree.mcp import paging

from support.mcp_client import answer_to
from support.world import write


def test_a_huge_file_does_not_hide_another_member(world, folder):
    write(folder / "api/big.lock", "".join(f"{number}\n" for number in range(50_000)))
    write(folder / "web/README", "small change\n")
    answer = answer_to(world, "diff", set="f")
    assert "+small change" in answer["patch"]
    assert len(json.dumps(answer)) < paging.MOST_BYTES


def test_repo_and_path_narrow_a_diff(world, folder):
    for path in ("api/a", "web/a", "web/b"):
        write(folder / path, "text\n")
    answer = answer_to(world, "diff", folder / "api", repo="web", path="a")
    assert answer["patch"].count("diff --git") == 1
    assert "b/web/a" in answer["patch"]


@pytest.mark.parametrize("seed", range(10))
def test_the_pages_of_a_patch_hold_every_line_once(seed):
    rng = random.Random(seed)
    lines = []
    for number in range(rng.randint(1, 40)):
        lines.append(f"diff --git a/{rng.choice('abc')}/{number} b/x\n")
        lines += [f"+{rng.choice(['é', 'x', chr(1)]) * 40}\n"] * rng.choice([1, 5, 2000])

    seen, offset = [], 0
    while offset is not None:
        page = paging.patch_page(["".join(lines).encode()], offset)
        assert paging.size_of(page) < paging.MOST_BYTES
        seen += page["patch"].splitlines(keepends=True)
        offset = page["next_offset"]
    assert sorted(seen) == sorted(lines)


@pytest.mark.parametrize("seed", range(10))
def test_the_pages_of_a_list_hold_every_row_once(seed):
    rng = random.Random(seed)

    def repo(name):
        files = [{"path": "x" * rng.randint(1, 200)} for _ in range(rng.choice([0, 3, 400]))]
        return {"name": name, "files": files}

    def rows(data):
        repos = [(each["name"], repo) for each in data["sets"] for repo in each["repos"]]
        return [(name, r["name"], file) for name, r in repos for file in r["files"] or [None]]

    data = {"sets": [{"name": name, "repos": [repo(n) for n in "abc"]} for name in "fg"]}
    seen, offset = [], 0
    while offset is not None:
        page = paging.fit(data, offset)
        assert paging.size_of(page) <= paging.MOST_BYTES
        seen += rows(page)
        offset = page.get("next_offset")
    assert seen == rows(data)


def test_the_pages_of_the_checkpoints_hold_each_once():
    items = [{"id": str(number)} for number in range(45)]
    seen, offset = [], 0
    while offset is not None:
        page = paging.checkpoints_page({"sets": [{"checkpoints": items}]}, offset)
        seen += page["sets"][0]["checkpoints"]
        offset = page["next_offset"]
    assert seen == items
