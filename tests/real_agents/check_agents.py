"""The real agents, started by `git poly`. Run only through tests/real_agents/run."""

import json
import re
import socket

import pytest

from support.model import REPLY, Model
from support.world import AWKWARD, PROJECT, until, write

PROMPT = AWKWARD.replace("\n", " ")
SERVER = """\
import json, os, sys
open("server.log", "w").write(os.getcwd())
for line in sys.stdin:
    call = json.loads(line)
    info = {"serverInfo": {"name": "db", "version": "1"}, "capabilities": {"tools": {}}}
    results = {
        "initialize": info | {"protocolVersion": call.get("params", {}).get("protocolVersion")},
        "tools/list": {"tools": [{"name": "tool_marker", "inputSchema": {"type": "object"}}]},
    }
    if "id" in call:
        result = results.get(call["method"])
        reply = {"result": result} if result else {"error": {"code": -32601, "message": "no"}}
        print(json.dumps({"jsonrpc": "2.0", "id": call["id"]} | reply), flush=True)
"""
HOOKS = {
    "hooks": {
        "UserPromptSubmit": [
            {
                "hooks": [
                    {"type": "command", "command": 'echo "$PWD $CLAUDE_PROJECT_DIR" > hook.log'}
                ]
            }
        ]
    }
}
WORK = (
    "cat ../web/data; echo 1 > ../web/made",
    "git -C ../web add made && git -C ../web commit -qm by-agent",
    "chmod u+w ../docs/README; echo no | tee ../docs/README",
)


@pytest.fixture
def model(world):
    assert [name for _, name in socket.if_nameindex() if name.startswith(("e", "w"))] == [], (
        "use tests/real_agents/run"
    )
    served = Model()
    url, home = served.url, world.home
    world.env["PATH"] = f"{PROJECT}/.cache/agents/node_modules/.bin:{world.env['PATH']}"
    world.env |= {
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": "dummy",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }
    world.env |= {
        "OPENAI_API_KEY": "dummy",
        "GEMINI_API_KEY": "dummy",
        "GOOGLE_GEMINI_BASE_URL": url,
        "GEMINI_CLI_TRUST_WORKSPACE": "true",
    }
    world.env |= {
        "COPILOT_OFFLINE": "true",
        "COPILOT_PROVIDER_BASE_URL": f"{url}/v1",
        "COPILOT_MODEL": "mock",
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
    }
    clones = [str(world.code / name) for name in ("api", "web", "docs")]
    trusted = {clone: {"hasTrustDialogAccepted": True} for clone in clones}
    write(
        home / ".claude.json",
        json.dumps(
            {
                "hasCompletedOnboarding": True,
                "customApiKeyResponses": {"approved": ["dummy"]},
                "projects": trusted,
            }
        ),
    )
    provider = (
        f'[model_providers.mock]\nname = "mock"\nbase_url = "{url}/v1"\n'
        'env_key = "OPENAI_API_KEY"\nwire_api = "responses"\n'
    )
    projects = "".join(f'[projects."{clone}"]\ntrust_level = "trusted"\n' for clone in clones)
    write(
        home / ".codex/config.toml",
        'model = "mock"\nmodel_provider = "mock"\ncheck_for_update_on_startup = false\n'
        f"{provider}{projects}",
    )
    write(
        home / ".gemini/settings.json",
        json.dumps(
            {
                "security": {"auth": {"selectedType": "gemini-api-key"}},
                "model": {"name": "gemini-2.5-pro"},
            }
        ),
    )
    write(home / ".copilot/config.json", json.dumps({"trustedFolders": [str(home)]}))
    mock = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{url}/v1", "apiKey": "dummy"},
        "models": {"m": {}},
    }
    write(
        home / ".config/opencode/opencode.json",
        json.dumps({"provider": {"mock": mock}, "model": "mock/m", "autoupdate": False}),
    )
    world.repo("api", {"AGENTS.md": "api-marker"})
    servers = {"mcpServers": {"db": {"command": "python3", "args": ["server.py"]}}}
    world.repo(
        "web",
        {
            "AGENTS.md": "web-marker",
            "data": "sibling-data",
            "server.py": SERVER,
            ".mcp.json": json.dumps(servers),
            ".claude/settings.json": json.dumps(HOOKS),
        },
    )
    world.repo("docs", {"CLAUDE.md": "docs-marker"})
    world.config("poly.repo.docs.readOnly", "true")
    yield served
    served.server.shutdown()


def launch(screen, world, *args):
    terminal = screen(size=(160, 50))
    write(world.base / "prompt", PROMPT)
    terminal.type(
        f'git poly {" ".join(args)} --trust --no-subshell --prompt "$(cat {world.base}/prompt)"'
    )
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


def test_every_agent_starts_in_our_sandbox(world, model):
    world.new("f", "--sandbox", "os")
    for agent in ("codex", "gemini", "copilot", "opencode"):
        assert re.search(
            r"\d+\.\d+", world.poly("link", "f", "--agent", agent, "--", "--version").stdout
        )


def test_claude_in_our_sandbox(world, model):
    model.commands = [*WORK]
    world.poly("new", "f", "--sandbox", "os", "--prompt", PROMPT, "--", "-p", "--allowedTools=Bash")
    assert_sees_everything(model)
    assert world.git(world.code / "web", "log", "-1", "--format=%s", "f") == "by-agent"
    model.requests.clear()
    world.poly("link", "f", "--resume", "--prompt", "again", "--", "-p")
    assert model.saw(PROMPT)
    assert (world.root / "f/docs/README").read_text() == "docs\n"
