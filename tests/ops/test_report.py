"""What an agent's hooks do to its state, and to the set's checkpoints."""

import pytest

from gitpolytree import locks

from support.agents import checkpoint_reasons, puppet, states
from support.world import until, write


@pytest.fixture
def agent(world):
    world.repo("api")
    world.new("f")
    with puppet(world) as started:
        yield started


def test_list_follows_the_agents_reports(world, agent):
    seen = states(world)
    for state in ("working", "waiting", "done"):
        agent.do(f"git poly report {state}")
        seen += states(world)
    assert seen == ["running", "working", "waiting", "done"]


def test_a_killed_agent_is_not_shown(world, agent):
    agent.hook("working")
    agent.process.kill()
    until(lambda: states(world) == [])


def test_a_tool_used_after_the_turn_leaves_the_agent_done(world, agent):
    agent.hook("done")
    agent.before("ls")
    assert states(world) == ["done"]


def test_undo_brings_back_what_one_turn_wrote_and_destroyed(world, agent):
    for command in ("echo mine > draft", "git reset --hard;\n  git clean -fd"):
        agent.before(command)
        agent.do(command)
    agent.hook("done")
    assert checkpoint_reasons(world) == [
        "the next turn",
        "git reset --hard; git clean -fd",
        "launch",
    ]
    world.poly("undo", "f")
    assert (world.root / "f/api/draft").read_text() == "mine\n"


def test_a_reason_is_short_and_printable_wherever_the_agent_has_gone(world, agent):
    agent.do("touch new; cd /")
    agent.before("\x1b" + "x" * 500)
    assert checkpoint_reasons(world)[0] == "x" * 117 + "..."


def test_no_checkpoint_is_taken_in_the_middle_of_a_change(world, agent):
    journal = write(world.root / ".poly/journal/f.json", "{}")
    agent.do("touch new; git poly report done")
    journal.unlink()
    assert checkpoint_reasons(world) == ["launch"]


def test_a_report_does_not_wait_for_the_sets_lock(world, agent):
    with locks.hold(str(world.root / ".poly/locks/f")):
        agent.do("touch new; git poly report working --before 'rm new'")
    assert checkpoint_reasons(world)[0] == "rm new"


def test_a_failed_checkpoint_is_silent_and_the_state_still_changes(world, agent):
    write(world.code / "api/.git/worktrees/api/index", "damaged")
    assert agent.do("echo '[' | git poly report done --hook 2>&1; echo $?") == "0\n"
    agent.do('rm "$(git rev-parse --git-dir)/index"; git reset -q')
    assert states(world) == ["done"]


def test_notify_runs_once_for_each_wait_or_finish(world, agent):
    world.config("poly.notify", 'echo "$POLY_AGENT $POLY_STATE $POLY_SET" >> notified')
    for state in ("waiting", "waiting", "working", "done"):
        agent.hook(state, tool_name="Edit")
    expected = ["sh done f", "sh waiting f"]
    until(lambda: sorted((world.home / "notified").read_text().splitlines()) == expected)


def test_a_hook_outside_any_set_succeeds_in_silence(world):
    assert world.poly("report", "done", "--hook").stderr == ""


def test_by_hand_outside_any_set_it_says_so(world):
    assert "not in a set" in world.poly("report", "done", code=2).stderr
