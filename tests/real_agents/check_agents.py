"""The real agents, started by `git poly`. Run only through tests/real_agents/run."""

import json

import pytest

from support.agents import trust_our_hooks
from support.model import REPLY
from support.world import AWKWARD, until, write

PROMPT = AWKWARD.replace("\n", " ")
WORK = (
    "cat ../web/data; echo 1 > ../web/made",
    "git -C ../web add made && git -C ../web commit -qm by-agent",
    "chmod u+w ../docs/README; echo no | tee ../docs/README",
)


def launch(screen, world, *args):
    terminal = screen(size=(160, 50))
    write(world.base / "prompt", PROMPT)
    terminal.type(
        f'git poly {" ".join(args)} --trust --no-subshell --prompt "$(cat {world.base}/prompt)"'
    )
    if "codex" in args:
        trust_our_hooks(terminal)
    return terminal


def assert_sees_everything(model):
    for marker in ("api-marker", "web-marker", "docs-marker", "READ-ONLY reference", PROMPT):
        assert model.saw(marker), marker


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini", "copilot", "opencode"])
def test_each_agents_own_screen_gets_every_repo_and_the_prompt(world, model, screen, agent):
    folder = world.new("f")
    terminal = launch(screen, world, "link f --agent", agent)
    terminal.until(lambda: model.saw("web-marker"))
    assert_sees_everything(model)
    if agent != "gemini":
        terminal.until((folder / "web/server.log").exists)
    assert not (folder / "api/server.log").exists()
    if agent == "claude":
        assert (folder / "web/hook.log").read_text() == f"{folder}/web {folder}/web\n"
    assert [world.status(folder / name) for name in ("api", "web", "docs")] == [""] * 3


@pytest.mark.parametrize("commits", [False, True])
@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_under_its_own_sandbox_it_edits_members_and_no_reference(
    world, model, screen, agent, commits
):
    own = {
        "sandbox": {"enabled": True, "autoAllowBashIfSandboxed": True},
        "permissions": {"allow": ["Bash"], "defaultMode": "default"},
    }
    write(world.home / ".claude/settings.json", json.dumps(own))
    world.config("poly.agentCommits", str(commits))
    model.commands = [*WORK]
    terminal = launch(screen, world, "new f --agent", agent)
    terminal.wait(REPLY, 25)
    terminal.until(lambda: not model.commands)
    assert model.saw("sibling-data")
    assert (world.root / "f/web/made").exists()
    assert (world.git(world.code / "web", "log", "-1", "--format=%s", "f") == "by-agent") == commits
    assert (world.root / "f/docs/README").read_text() == "docs\n"


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_resume_and_a_fork_into_a_new_set(world, model, screen, agent):
    first = launch(screen, world, "new f --agent", agent)
    first.wait(REPLY, 25)
    until(lambda: any(REPLY in log.read_text() for log in world.home.glob(".c*/**/*.jsonl")))
    for line in ("new g --fork", "link f --fork"):
        model.requests.clear()
        terminal = screen(size=(160, 50))
        terminal.type(
            f"cd {world.root}/f/api; git poly {line} --agent {agent} --prompt second-turn"
        )
        terminal.until(lambda: model.saw("second-turn") and model.saw(REPLY), 15)
    assert model.saw(PROMPT)
