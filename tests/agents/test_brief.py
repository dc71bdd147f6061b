"""What the agent is told about the set."""

import pytest

from support.agents import launched
from support.world import write


def test_claudes_brief_has_only_the_rules_that_it_would_not_load_itself(world, agent_set):
    launched(world, "claude")
    brief = (agent_set / ".claude/rules/poly.md").read_text()
    assert "web rule" in brief
    assert "web claude rule" not in brief
    assert "api rule" not in brief
    assert "READ-ONLY" in brief
    assert not (agent_set / "CLAUDE.md").exists()


def test_codexs_brief_has_a_siblings_rules_for_claude(world, agent_set):
    launched(world, "codex")
    assert "web claude rule" in (agent_set / "AGENTS.override.md").read_text()


def test_the_brief_is_refreshed_at_each_launch(world, agent_set):
    world.git(agent_set / "web", "bisect", "start")
    launched(world, "claude")
    brief = (agent_set / ".claude/rules/poly.md").read_text()
    assert "UNFINISHED BISECT" in brief
    assert "use port " in brief


def test_the_brief_never_follows_a_link_out(world, agent_set):
    (agent_set / "web/AGENTS.md").unlink()
    (agent_set / "web/AGENTS.md").symlink_to(write(world.home / ".ssh/key", "PRIVATE"))
    launched(world, "claude")
    assert "PRIVATE" not in (agent_set / ".claude/rules/poly.md").read_text()


def test_the_brief_names_undo(world, agent_set):
    launched(world, "claude")
    assert "- `git poly undo`: " in (agent_set / ".claude/rules/poly.md").read_text()


def test_a_file_of_the_users_in_the_briefs_place_is_kept(world, agent_set):
    mine = write(agent_set / ".claude/rules/poly.md", "mine")
    argv = launched(world, "claude")["argv"]
    assert mine.read_text() == "mine"
    assert f"--append-system-prompt-file={agent_set}/.poly/api/claude/brief.md" in argv


@pytest.mark.parametrize(
    ("agent", "carrier"),
    [("claude", "--append-system-prompt-file="), ("codex", "developer_instructions=")],
)
def test_a_host_outside_the_sets_folder_gets_the_brief_by_a_flag(world, agent, carrier):
    for clone in world.pair():
        world.git(clone, "worktree", "add", "-q", "-b", "f", world.home / "by-hand" / clone.name)
    assert any(word.startswith(carrier) for word in launched(world, agent)["argv"])


def test_the_brief_names_the_teammates(world):
    world.repo("api")
    folder = world.new("f", "--team", "t")
    world.new("g", "--team", "t")
    launched(world, "claude")
    assert "- `g`, on branch `g` in api" in (folder / ".claude/rules/poly.md").read_text()


def test_a_long_file_is_cut_short_and_a_short_one_stays_whole(world, agent_set):
    write(agent_set / "web/AGENTS.md", "long rule\n" * 50_000)
    write(agent_set / "docs/AGENTS.md", "short rule")
    launched(world, "claude")
    brief = (agent_set / ".claude/rules/poly.md").read_text()
    assert len(brief) <= 30_000
    assert f"Read all of `{agent_set}/web/AGENTS.md`" in brief
    assert brief.endswith("short rule\n")
