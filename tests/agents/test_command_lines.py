"""The command lines. tests/real_agents shows that the real programs understand them."""

import json

from support.agents import launched
from support.world import AWKWARD, write

CLAUDE_ARGS = ("--prompt", AWKWARD, "--fork", "--", "--model", "opus")


def test_claude_gets_the_siblings_the_users_arguments_and_the_prompt(world, agent_set):
    call = launched(world, "claude", *CLAUDE_ARGS)
    assert call["argv"] == [
        f"--add-dir={agent_set}/web",
        f"--add-dir={agent_set}/docs",
        f"--plugin-dir={agent_set}/.poly/api/claude/plugin",
        f"--mcp-config={agent_set}/.poly/api/claude/mcp-config.json",
        f"--settings={agent_set}/.poly/api/claude/settings.json",
        "-c",
        "--fork-session",
        "--model",
        "opus",
        "--",
        f"{AWKWARD} ",
    ]


def test_claude_starts_in_the_host_with_the_sets_variables(world, agent_set):
    call = launched(world, "claude", *CLAUDE_ARGS)
    assert call["cwd"] == str(agent_set / "api")
    assert call["env"]["CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD"] == "1"
    assert call["env"]["POLY_SET"] == "f"
    assert call["env"]["POLY_SET_DIR"] == str(agent_set)
    assert call["env"]["POLY_BRANCH"] == "f"


def test_claude_is_denied_writes_to_a_reference(world, agent_set):
    launched(world, "claude", *CLAUDE_ARGS)
    assert json.loads((agent_set / ".poly/api/claude/settings.json").read_text()) == {
        "permissions": {"deny": [f"Edit(/{agent_set}/docs/**)"]},
        "sandbox": {"filesystem": {"denyWrite": [f"{agent_set}/docs"]}},
    }


def test_codex_can_write_to_the_members_only(world, agent_set):
    argv = launched(world, "codex", "--resume", "--prompt", AWKWARD)["argv"]
    assert argv[:6] == [
        "resume",
        "--last",
        "-s",
        "workspace-write",
        "--add-dir",
        f"{agent_set}/web",
    ]
    assert argv[-2:] == ["--", AWKWARD]
    assert argv.count("--add-dir") == 1


def test_codex_keeps_the_sandbox_mode_that_the_user_gives(world, agent_set):
    assert "workspace-write" not in launched(world, "codex", "--", "-s", "read-only")["argv"]


def test_the_agents_sandbox_is_widened_only_when_asked(world, agent_set):
    world.config("poly.agentCommits", "true")
    argv = launched(world, "codex")["argv"]
    added = [argv[at + 1] for at, word in enumerate(argv) if word == "--add-dir"][1:]
    parts = ("worktrees/{}", "objects", "refs", "logs")
    assert added == [
        f"{world.code}/{name}/.git/{part.format(name)}" for name in ("api", "web") for part in parts
    ]


def test_gemini_gets_the_siblings_and_the_prompt(world, agent_set):
    assert launched(world, "gemini", "--resume", "--prompt", AWKWARD)["argv"] == [
        f"--include-directories={agent_set}/web",
        f"--include-directories={agent_set}/docs",
        f"--include-directories={agent_set}/.poly/api/gemini",
        "--resume",
        "latest",
        f"--prompt-interactive={AWKWARD}",
    ]


def test_gemini_cannot_fork(world, agent_set):
    world.recorder("gemini")
    assert "no way to fork" in world.poly("link", "f", "--agent", "gemini", "--fork", code=2).stderr


def test_copilot_gets_the_siblings_and_the_prompt(world, agent_set):
    for name, folder in (("ours", agent_set), ("theirs", world.root / "g")):
        write(world.home / f".copilot/session-state/{name}/workspace.yaml", f"cwd: {folder}/api\n")
    assert launched(world, "copilot", "--resume", "--prompt", AWKWARD)["argv"] == [
        f"--add-dir={agent_set}/web",
        f"--add-dir={agent_set}/docs",
        f"--plugin-dir={agent_set}/.poly/api/copilot-plugin",
        "--additional-mcp-config",
        f"@{agent_set}/.poly/api/copilot-servers.json",
        "--resume=ours",
        f"--interactive={AWKWARD}",
    ]


def test_opencode_gets_the_siblings_and_the_prompt(world, agent_set):
    call = launched(world, "opencode", "--prompt", AWKWARD)
    assert call["argv"] == [f"--prompt={AWKWARD}"]
    allowed = json.loads(call["env"]["OPENCODE_CONFIG_CONTENT"])["permission"]["external_directory"]
    assert list(allowed) == [f"{agent_set}/web/**", f"{agent_set}/docs/**"]


def test_opencode_continues_this_sets_conversation_and_not_a_newer_one(world, agent_set):
    sessions = [
        {"id": "ours", "updated": 1, "directory": f"{agent_set}/api"},
        {"id": "another-sets", "updated": 2, "directory": f"{world.root}/g/api"},
    ]
    calls = world.recorder("opencode", f"print({json.dumps(sessions)!r})")
    world.poly("link", "f", "--fork")
    assert calls()[-1]["argv"] == ["--session", "ours", "--fork"]


def test_an_agent_from_config(world, agent_set):
    world.config("poly.agent.acme.attach", "--root {dir}")
    call = launched(world, "acme", "--prompt", AWKWARD)
    assert call["argv"] == ["--root", f"{agent_set}/web", "--root", f"{agent_set}/docs", AWKWARD]
    with open(call["env"]["POLY_BRIEF"]) as brief:
        assert "web rule" in brief.read()
