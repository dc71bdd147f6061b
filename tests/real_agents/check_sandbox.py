"""The real agents at work in our sandbox, through their own screens.

Run only through tests/real_agents/run.
"""

import json
import urllib.request
from contextlib import suppress

import pytest

from support.agents import trust_our_hooks
from support.model import REPLY
from support.world import write

SERVER = "require('http').createServer((_, reply) => reply.end('inside')).listen(process.argv[2])"
PACKAGE = {"name": "web", "version": "1.0.0", "dependencies": {"local": "file:local"}}


@pytest.fixture
def served(world, model):
    """The stand-in model is on this machine, so the sandbox has to be allowed its port."""
    world.config("poly.allowHost", model.url.removeprefix("http://"))
    return model


def page(port):
    with suppress(OSError), urllib.request.urlopen(f"http://127.0.0.1:{port}") as reply:
        return reply.read().decode()
    return None


def forbid_two_commands(world):
    permissions = {"allow": ["Bash"], "deny": ["Bash(touch:*)"], "defaultMode": "default"}
    write(world.home / ".claude/settings.json", json.dumps({"permissions": permissions}))
    local = {"permissions": {"deny": ["Bash(mkdir:*)"]}}
    write(world.code / "api/.claude/settings.local.json", json.dumps(local))
    rule = 'prefix_rule(pattern=[["touch", "mkdir"]], decision="forbidden")\n'
    write(world.home / ".codex/rules/default.rules", rule)


def link(screen, arguments):
    terminal = screen(size=(160, 50))
    terminal.type(f"git poly link f --trust --no-subshell {arguments}; echo ended-$?")
    return terminal


def review_hooks_outside(world, screen, served):
    """Codex asks about our hooks once, also without a sandbox."""
    terminal = link(screen, "--agent codex --prompt outside")
    trust_our_hooks(terminal)
    terminal.wait(REPLY)
    terminal.close()


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_a_days_work_with_no_dialog(world, served, screen, agent):
    forbid_two_commands(world)
    folder = world.new("f")
    if agent == "codex":
        review_hooks_outside(world, screen, served)
    write(folder / "web/package.json", json.dumps(PACKAGE))
    write(folder / "web/local/package.json", '{"name": "local", "version": "1.0.0"}')
    write(folder / "api/server.js", SERVER)
    port = world.repos_in("status", "f")["api"]["port"]
    served.commands = [
        "touch forbidden",
        "mkdir forbidden",
        "npm install --offline --no-audit --prefix ../web",
        f"setsid -f node server.js {port} >/dev/null 2>&1",
        "git add -A && git commit -qm by-agent",
        "git -C ../web add -A && git -C ../web commit -qm by-agent",
    ]

    terminal = link(screen, f"--agent {agent} --sandbox os --no-setup --prompt first-turn")
    terminal.until(lambda: not served.commands and REPLY in terminal.text(), 60)
    terminal.until(lambda: page(port) == "inside")
    terminal.until(lambda: world.json("status", "f")["sets"][0]["agents"][0]["state"] == "done")
    assert not (folder / "api/forbidden").exists()
    assert (folder / "web/node_modules/local").exists()
    for name in ("api", "web"):
        assert world.git(world.code / name, "log", "-1", "--format=%s", "f") == "by-agent"
    checkpoints = world.json("undo", "f", "--list")["sets"][0]["checkpoints"]
    assert any("git add -A" in each["reason"] or "setsid" in each["reason"] for each in checkpoints)

    terminal.type("/exit", enter=False)
    terminal.wait("/exit")
    terminal.keys("Enter")
    terminal.wait("ended-0")
    served.requests.clear()
    resumed = link(screen, f"--agent {agent} --resume --no-setup --prompt second-turn")
    resumed.until(lambda: served.saw("second-turn") and served.saw("first-turn"))


@pytest.mark.parametrize("agent", ["gemini", "copilot"])
def test_the_other_agents_reach_their_model_with_the_users_settings(world, served, screen, agent):
    world.new("f", "--sandbox", "os")
    link(screen, f"--agent {agent} --prompt first-turn").until(lambda: served.saw("first-turn"), 60)
