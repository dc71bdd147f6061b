"""Yarn's last steps, its marker and a quick script can all fall in one tick of the clock."""

import os
from types import SimpleNamespace

import pytest

from gitpolytree.provision.reuse import trees, vetting
from gitpolytree.provision.reuse.doubt import DoubtError

from support.world import write


def check_with_the_markers_time(folder, path):
    marker = str(folder / "node_modules/.yarn-integrity")
    project = SimpleNamespace(folder=str(folder), marker=marker, has_lifecycle=True)
    items = [item for item in trees.listing(str(folder), ["node_modules"]) if item.path == path]
    assert len(items) == 1
    vetting.check_untouched(project, items, os.lstat(folder / path).st_ctime_ns)


@pytest.fixture
def folder(tmp_path):
    modules = tmp_path / "node_modules"
    write(modules / "tool/cli.js")
    os.utime(modules / "tool/cli.js", (1, 1))
    write(modules / "tool/patched.js")
    write(modules / ".bin/wrapper")
    (modules / ".bin/tool").symlink_to("../tool/cli.js")
    (modules / "alias").symlink_to("tool")
    return tmp_path


@pytest.mark.parametrize(
    ("path", "is_yarns"),
    [
        (".bin", True),
        (".bin/tool", True),
        ("tool/cli.js", True),
        (".bin/wrapper", False),
        ("tool/patched.js", False),
        ("tool", False),
        ("alias", False),
    ],
)
def test_only_what_yarn_does_last_is_let_through(folder, path, is_yarns):
    try:
        check_with_the_markers_time(folder, f"node_modules/{path}")
    except DoubtError:
        assert not is_yarns
    else:
        assert is_yarns
