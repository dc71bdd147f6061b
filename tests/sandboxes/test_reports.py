"""What passes between a running sandbox and the outside."""

import json

from gitpolytree.launch import collect
from gitpolytree.sets.store import Store

from support.world import linux_only

pytestmark = linux_only

BEFORE_A_COMMAND = json.dumps(
    {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "rm notes"}}
)


def test_a_report_sets_the_state_and_its_checkpoint_comes_before_the_command(world, sandbox):
    child = sandbox.start(
        f"""echo work > notes; echo '{BEFORE_A_COMMAND}' | "$POLY_PROGRAM" report working --hook
        rm notes; git poly report waiting"""
    )
    agents = world.json("status", "f")["sets"][0]["agents"]
    sandbox.finish(child)
    assert [agent["state"] for agent in agents] == ["waiting"]
    checkpoints = world.json("undo", "f", "--list")["sets"][0]["checkpoints"]
    wanted = next(each["id"] for each in checkpoints if "rm notes" in each["reason"])
    world.poly("undo", "f", "--to", wanted)
    assert (sandbox.folder / "api/notes").read_text() == "work\n"


def test_nothing_but_a_report_can_be_asked_for(os_sandbox):
    assert "only 'git poly report STATE'" in os_sandbox.agent("git poly push", code=2).stderr


def test_a_running_agent_sees_a_base_that_was_fetched(world, os_sandbox):
    commit = world.upstream("api", {"new": "1"})
    child = os_sandbox.start("true", then=f"git rev-parse origin/main | grep -q {commit}")
    world.git(os_sandbox.api, "fetch", "-q")
    child.communicate(timeout=30)
    assert child.returncode == 0


def test_a_side_branch_is_named_until_it_is_merged(world, inside, os_sandbox):
    os_sandbox.agent("git switch -qc other; git commit -q --allow-empty -m aside")
    os_sandbox.agent("true")
    record = Store(str(world.root)).load("f")
    assert collect.side_branches(record, record.member("api")) == ["f-sandbox"]
    world.git(os_sandbox.folder / "api", "merge", "-q", "f-sandbox")
    assert collect.side_branches(record, record.member("api")) == []
