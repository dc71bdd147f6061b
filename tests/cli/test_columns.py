import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from gitpolytree.cli.render.columns import columns, width

from support.properties import seeded
from support.world import write


@seeded
@given(st.lists(st.tuples(*[st.text("ab 功", max_size=70)] * 3), max_size=4))
def test_tables_fit_and_lose_nothing(rows):
    lines = columns(rows, 60)
    assert all(width(line) <= 60 for line in lines)
    assert sorted("".join(lines).replace(" ", "")) == sorted(
        "".join(map("".join, rows)).replace(" ", "")
    )


@pytest.fixture
def wide_names(world):
    """Two sets of repos with wide and long names. The set with the long name has work."""
    for name in ("支払いサービス", "a-very-long-repository-name-indeed", "web"):
        world.repo(name)
    folder = world.new("機能/" + "long-" * 8 + "name")
    world.new("short")
    for readme in folder.glob("*/README"):
        world.commit(readme.parent, {"x": "1"})
        write(readme)
        write(readme.with_name("new"))


def test_tables_fit_80_columns_with_wide_characters(wide_names, screen):
    terminal = screen()
    for command in ("list", "status long", "config | cat >/dev/null; git poly prune -n"):
        lines = terminal.run(f"git poly {command}").splitlines()
        rows = [line for line in lines if "next:" not in line and "in ~" not in line]
        assert max(cell_len(row.rstrip()) for row in rows) <= 80


def test_columns_line_up_with_wide_characters(wide_names, screen):
    lines = [line for line in screen().run("git poly status short").splitlines() if "clean" in line]
    assert len(lines) == 3
    assert len({cell_len(line.partition("clean")[0]) for line in lines}) == 1
