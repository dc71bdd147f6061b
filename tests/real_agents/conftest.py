"""The real agents, logged in to a stand-in model with a dummy key."""

import json
import socket

import pytest

from support.model import Model
from support.world import PROJECT, write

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
