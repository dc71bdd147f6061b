"""The MCP servers and hooks of the repos that the agent does not start in."""

import json
import tomllib

import pytest
from hypothesis import given

from gitpolytree.agents.sibling_scripts import shell_word

from support.agents import launched
from support.properties import seeded, sh, words
from support.world import script, write


@pytest.fixture
def with_code(world, agent_set):
    server = {
        "command": "./serve",
        "args": ["a b", "${TOKEN}", "${NONE:-$(x)}"],
        "env": {"MODE": "it's"},
    }
    hook = {
        "matcher": "Edit",
        "hooks": [{"type": "command", "command": '"$CLAUDE_PROJECT_DIR"/serve hook'}],
    }
    write(agent_set / "web/.mcp.json", json.dumps({"mcpServers": {"db": server}}))
    write(agent_set / "web/.claude/settings.json", json.dumps({"hooks": {"PostToolUse": [hook]}}))
    script(agent_set / "web/serve", 'echo "$PWD|$MODE|$1|$2|$3"')
    return agent_set


def test_a_siblings_code_is_loaded_only_once_trusted(world, with_code):
    calls = world.recorder("claude")
    world.config("poly.agentTools", "false")
    assert "not loaded: MCP servers and hooks (until --trust)" in world.poly("link", "f").stderr
    world.poly("link", "f", "--trust", "--print")
    assert "until --trust" in world.poly("link", "f").stderr

    world.poly("link", "f", "--trust")
    said = world.poly("link", "f").stderr
    assert "web: loads CLAUDE.md, AGENTS.md (in the brief), hooks, server web-db" in said
    loaded = [any("--mcp-config=" in word for word in call["argv"]) for call in calls()]
    assert loaded == [False, False, True, True]


@pytest.fixture
def trusted(world, with_code):
    world.recorder("claude")
    world.poly("link", "f", "--trust")
    return with_code


def test_a_siblings_server_runs_in_its_own_folder(world, trusted):
    config = json.loads((trusted / ".poly/api/claude/mcp-config.json").read_text())
    server = config["mcpServers"]["web-db"]
    result = world.run(server["command"], *server["args"], env={"TOKEN": "s3"})
    assert result.stdout == f"{trusted}/web|it's|a b|s3|$(x)\n"


def test_a_siblings_hook_runs_in_its_own_folder_and_only_for_its_own_files(world, trusted):
    config = json.loads((trusted / ".poly/api/claude/settings.json").read_text())
    hook = config["hooks"]["PostToolUse"][0]["hooks"][0]

    def output_for(path):
        event = json.dumps({"tool_input": {"file_path": path}}, separators=(",", ":"))
        return world.run("sh", "-c", hook["command"], input=event).stdout

    assert output_for(f"{trusted}/web/x") == f"{trusted}/web||hook||\n"
    assert output_for(f"{trusted}/api/x") == ""


def test_codex_passes_on_the_variables_that_a_server_needs(world, trusted):
    world.config("poly.agentTools", "false")
    config = tomllib.loads(launched(world, "codex", "--trust")["argv"][-1])
    assert config["mcp_servers"]["web-db"]["env_vars"] == ["NONE", "TOKEN"]


def test_changed_code_needs_trust_again_unless_the_repo_is_always_trusted(world, trusted):
    script(trusted / "web/serve", "something else")
    assert "until --trust" in world.poly("link", "f").stderr
    world.config("poly.repo.web.trust", "true")
    assert "until --trust" not in world.poly("link", "f").stderr


def test_consent_is_asked_once_and_shows_the_commands(world, with_code, screen):
    world.recorder("claude")
    terminal = screen()
    terminal.type("git poly link f --no-subshell")
    assert "server db: MODE=it's ./serve a b" in terminal.wait("Allow them? [y/N]")
    terminal.type("y")
    terminal.wait("server web-db")
    assert "[y/N]" not in terminal.run("git poly link f --no-subshell")


@pytest.mark.parametrize(
    "content", ["{", "[]", '{"mcpServers": {"x": 1}}', '{"mcpServers": {"x": {"command": []}}}']
)
def test_a_broken_sibling_file_does_not_stop_the_launch(world, agent_set, content):
    write(agent_set / "web/.mcp.json", content)
    world.recorder("claude")
    assert "not loaded: .mcp.json is not valid" in world.poly("link", "f").stderr


@seeded
@given(words.filter(lambda word: "${a" not in word))
def test_a_servers_argument_stays_text(word):
    assert sh(f"printf %s {shell_word(word)}") == word
