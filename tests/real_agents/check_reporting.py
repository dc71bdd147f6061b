"""The real agents' hooks, tools and headless modes. Run only through tests/real_agents/run."""

import json
import time

import pytest

from support.agents import checkpoint_reasons, states, trust_our_hooks
from support.model import REPLY, OurTool
from support.world import AWKWARD, script, until, write

REPORTING = ["claude", "codex", "copilot", "opencode"]
DESTROY = "git reset --hard; git clean -fd"

# What lets each agent run a shell command without asking.
ALLOWING = {
    "claude": "--allowedTools=Bash",
    "codex": "",
    "copilot": "--allow-all-tools",
    "opencode": "",
}
# What each agent shows when it asks before it uses a tool. Enter says yes.
ASKING = {
    "claude": "Do you want to proceed?",
    "codex": "Allow",
    "copilot": "Do you want to",
    "opencode": "Permission required",
}


@pytest.fixture
def folder(world, model):
    write(world.home / ".claude/settings.json", '{"permissions": {"defaultMode": "default"}}')
    return world.new("f")


def launch(screen, agent, args=""):
    terminal = screen(size=(160, 50))
    terminal.type(f"git poly link f --agent {agent} --trust --prompt the-task -- {args}")
    if agent == "codex":
        trust_our_hooks(terminal)
    return terminal


def approve(terminal, agent):
    terminal.wait(ASKING[agent])
    time.sleep(1)  # they drop keys that come at once
    terminal.keys("Enter")


@pytest.mark.parametrize("agent", REPORTING)
def test_list_shows_it_working_waiting_done_and_gone(world, model, folder, screen, agent):
    world.env["OPENCODE_CONFIG_CONTENT"] = json.dumps({"permission": {"bash": "ask"}})
    world.config("poly.notify", 'echo "$POLY_AGENT $POLY_STATE" >> ~/notified')
    model.commands = [OurTool("sync", {})] if agent == "codex" else ["touch made"]
    model.may_answer.clear()
    terminal = launch(screen, agent)

    terminal.until(lambda: states(world) == ["working"])
    model.may_answer.set()
    terminal.until(lambda: states(world) == ["waiting"])
    approve(terminal, agent)
    terminal.until(lambda: states(world) == ["done"])
    expected = f"{agent} waiting\n{agent} done\n"
    until(lambda: (world.home / "notified").read_text() == expected)

    world.poly("stop", "f")
    assert states(world) == []


@pytest.mark.parametrize("agent", REPORTING)
def test_undo_brings_back_what_one_turn_wrote_and_destroyed(world, model, folder, screen, agent):
    if agent == "codex":  # its own sandbox would otherwise keep git from resetting
        world.config("poly.agentCommits", "true")
    model.commands = ["echo edited > README; echo new > draft", DESTROY]
    terminal = launch(screen, agent, ALLOWING[agent])
    terminal.until(lambda: not model.commands and states(world) == ["done"], 60)
    assert world.status(folder / "api") == ""
    assert checkpoint_reasons(world)[:2] == ["the next turn", DESTROY]

    world.poly("undo", "f")
    assert (folder / "api/README").read_text() == "edited\n"
    assert (folder / "api/draft").read_text() == "new\n"


@pytest.mark.parametrize("agent", REPORTING)
def test_it_commits_in_a_sibling_through_our_tools(world, model, folder, screen, agent):
    world.env["SSH_AUTH_SOCK"] = str(world.home / "no-such-socket")
    script(world.code / "web/.git/hooks/pre-commit", 'echo "$SSH_AUTH_SOCK $POLY_SET" > ~/seen')
    write(folder / "web/made")
    model.commands = [OurTool("commit", {"message": "by-agent", "all": True})]
    terminal = launch(screen, agent)
    if agent in ("claude", "copilot"):  # the others do not ask about a commit
        approve(terminal, agent)
    terminal.until(lambda: world.subjects(folder / "web", "-1") == ["by-agent"])
    assert (world.home / "seen").read_text() == f"{world.home}/no-such-socket f\n"


def test_the_shell_commands_in_codexs_brief_work_in_its_sandbox(world, model, folder, screen):
    write(folder / "web/untracked")
    commands = ("status", "diff", "diff --stat", "run -- true")
    model.commands = [f"git poly {command}; echo $? >> codes" for command in commands]
    terminal = launch(screen, "codex")
    terminal.until(lambda: not model.commands and states(world) == ["done"], 60)
    assert (folder / "api/codes").read_text().split() == ["0"] * len(commands), terminal.text()


def test_the_users_own_hooks_run_beside_ours_in_codex(world, model, folder, screen):
    with open(world.home / ".codex/config.toml", "a") as config:
        config.write('[[hooks.Stop]]\nhooks = [{type = "command", command = "touch ~/mine"}]\n')
    terminal = launch(screen, "codex")
    terminal.until(lambda: states(world) == ["done"])
    terminal.until((world.home / "mine").exists)


def test_two_codexes_report_each_for_its_own_set(world, model, folder, screen):
    first = launch(screen, "codex")
    first.until(lambda: states(world) == ["done"])
    model.may_answer.clear()
    second = screen(size=(160, 50))
    second.type("git poly new g --trust --agent codex --prompt more")  # it asks nothing
    second.until(lambda: (world.root / "g/web").exists() and states(world, "g") == ["working"])
    assert states(world) == ["done"]


@pytest.mark.parametrize("agent", [*REPORTING, "gemini"])
def test_a_headless_run_takes_the_recorded_task(world, model, agent):
    world.new("f", "--agent", agent, "--prompt", "the-task")
    assert REPLY in world.poly("link", "f", "--headless").stdout
    assert model.saw("the-task")
    assert model.saw("web-marker")
    assert "the-task" not in world.poly("link", "f", "--print").stdout


@pytest.mark.parametrize("agent", [*REPORTING, "gemini"])
def test_a_headless_run_can_resume(world, model, folder, agent):
    prompt = AWKWARD.replace('"', "") if agent == "opencode" else AWKWARD  # it escapes those
    world.poly("link", "f", "--agent", agent, "--headless", "--prompt", prompt)
    world.poly("new", "g", "--agent", agent, "--headless", "--prompt", "in another set")
    model.requests.clear()
    world.poly("link", "f", "--agent", agent, "--headless", "--resume", "--prompt", "again")
    assert model.saw(prompt)


@pytest.mark.parametrize("agent", ["claude", "codex", "opencode"])
def test_a_headless_fork_works_in_the_new_set(world, model, folder, agent):
    headless = ("--agent", agent, "--headless", "--prompt")
    world.poly("link", "f", *headless, "first-turn")
    model.requests.clear()
    model.commands = ["touch forked"]
    allowing = ALLOWING[agent].split()
    world.poly("new", "g", "--fork", *headless, "go-on", "--", *allowing, cwd=folder / "api")
    assert model.saw("first-turn")
    assert (world.root / "g/api/forked").exists()
