"""The command lines. tests/real_agents shows that the real programs understand them."""

import json
import os
import tomllib

import pytest

from support.world import AWKWARD, script, write


@pytest.fixture
def folder(world):
    world.repo("api", {"AGENTS.md": "api rule"})
    world.repo("web", {"AGENTS.md": "web rule", "CLAUDE.md": "web claude rule"})
    world.repo("docs")
    return world.new("f", "--ref", "docs")


def launched(world, agent, *args):
    calls = world.recorder(agent)
    world.poly("link", "f", "--agent", agent, *args)
    return calls()[-1]


def test_claude(world, folder):
    call = launched(world, "claude", "--prompt", AWKWARD, "--fork", "--", "--model", "opus")
    settings = folder / ".poly/api/claude/settings.json"
    assert call["argv"] == [
        f"--add-dir={folder}/web",
        f"--add-dir={folder}/docs",
        f"--settings={settings}",
        "-c",
        "--fork-session",
        "--model",
        "opus",
        "--",
        f"{AWKWARD} ",
    ]
    assert call["cwd"] == str(folder / "api")
    wanted = {
        "CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD": "1",
        "POLY_SET": "f",
        "POLY_SET_DIR": str(folder),
        "POLY_BRANCH": "f",
    }
    assert wanted.items() <= call["env"].items()
    assert json.loads(settings.read_text()) == {
        "permissions": {"deny": [f"Edit(/{folder}/docs/**)"]},
        "sandbox": {"filesystem": {"denyWrite": [f"{folder}/docs"]}},
    }
    brief = (folder / ".claude/rules/poly.md").read_text()
    assert "web rule" in brief
    assert "web claude rule" not in brief
    assert "api rule" not in brief
    assert "READ-ONLY" in brief
    assert not (folder / "CLAUDE.md").exists()


def test_codex(world, folder):
    argv = launched(world, "codex", "--resume", "--prompt", AWKWARD)["argv"]
    assert argv[:6] == ["resume", "--last", "-s", "workspace-write", "--add-dir", f"{folder}/web"]
    assert argv[-2:] == ["--", AWKWARD]
    assert argv.count("--add-dir") == 1
    assert "web claude rule" in (folder / "AGENTS.override.md").read_text()
    assert "workspace-write" not in launched(world, "codex", "--", "-s", "read-only")["argv"]


def test_the_other_three(world, folder):
    siblings = [f"{folder}/web", f"{folder}/docs"]
    argv = launched(world, "gemini", "--resume", "--prompt", AWKWARD)["argv"]
    included = [
        f"--include-directories={path}" for path in (*siblings, f"{folder}/.poly/api/gemini")
    ]
    assert argv == [*included, "--resume", "latest", f"--prompt-interactive={AWKWARD}"]
    argv = launched(world, "copilot", "--resume", "--prompt", AWKWARD)["argv"]
    assert argv == [
        *(f"--add-dir={path}" for path in siblings),
        "--continue",
        f"--interactive={AWKWARD}",
    ]
    call = launched(world, "opencode", "--fork", "--prompt", AWKWARD)
    assert call["argv"] == ["-c", "--fork", f"--prompt={AWKWARD}"]
    allowed = json.loads(call["env"]["OPENCODE_CONFIG_CONTENT"])["permission"]["external_directory"]
    assert list(allowed) == [f"{path}/**" for path in siblings]
    assert "no way to fork" in world.poly("link", "f", "--agent", "gemini", "--fork", code=2).stderr


def test_the_agents_sandbox_is_widened_only_when_asked(world, folder):
    world.config("poly.agentCommits", "true")
    argv = launched(world, "codex")["argv"]
    added = [argv[at + 1] for at, word in enumerate(argv) if word == "--add-dir"][1:]
    parts = ("worktrees/{}", "objects", "refs", "logs")
    assert added == [
        f"{world.code}/{name}/.git/{part.format(name)}" for name in ("api", "web") for part in parts
    ]


def test_an_agent_from_config(world, folder):
    world.config("poly.agent.acme.attach", "--root {dir}")
    call = launched(world, "acme", "--prompt", AWKWARD)
    assert call["argv"] == ["--root", f"{folder}/web", "--root", f"{folder}/docs", AWKWARD]
    with open(call["env"]["POLY_BRIEF"]) as brief:
        assert "web rule" in brief.read()


def test_a_set_remembers_its_agent_and_a_flag_lasts_one_launch(world):
    world.pair()
    codex = world.recorder("codex", "sys.exit(7)")
    world.poly("new", "f", code=7)
    claude = world.recorder("claude")
    world.poly("link", "f", "--agent", "Claude", "--host", "web")
    world.poly("link", cwd=world.root / "f/web", code=7)
    assert [call["cwd"][-3:] for call in (*codex(), *claude())] == ["api", "api", "web"]


def test_print_runs_nothing_and_gives_a_line_that_works(world):
    world.config("poly.root", "~/it's a $(root)")
    world.pair()
    calls = world.recorder("claude")
    line = world.poly("new", "f", "--print", "--prompt", AWKWARD).stdout
    assert not calls()
    world.run("sh", "-c", line)
    assert calls()[0]["argv"] == [
        f"--add-dir={world.home}/it's a $(root)/f/web",
        "--",
        f"{AWKWARD} ",
    ]


def test_no_subshell_replaces_us_with_the_agent(world, folder):
    calls = world.recorder("claude")
    target = world.base / "cd"
    with world.start(
        "git-poly", "link", "f", "--no-subshell", env={"POLY_CD_FILE": str(target)}
    ) as child:
        child.communicate()
    assert calls()[0]["pid"] == child.pid
    assert "POLY_CD_FILE" not in calls()[0]["env"]
    assert target.read_text() == f"{folder}/api\n"


def test_landing_in_a_shell(world, folder, screen):
    script(
        world.bin / "claude",
        "trap 'echo agent got it; exit 9' INT; echo agent up; while :; do sleep 0.05; done",
    )
    terminal = screen(env={"SHELL": "/bin/sh"})
    terminal.type("SHELL=/no/such/shell git-poly link f; echo code $?")
    terminal.wait("agent up")
    terminal.keys("C-c")
    assert "agent got it" in terminal.wait("You are in a shell")
    assert f"{folder}/api f" in terminal.run("echo $PWD $POLY_SET")
    script(world.bin / "claude", "echo again")
    assert "You are in a shell" not in terminal.run("git poly link")  # shells never stack
    terminal.type("exit")
    terminal.wait("code 9")


def test_the_brief_is_refreshed_and_never_follows_a_link_out(world, folder):
    world.git(folder / "web", "bisect", "start")
    (folder / "web/AGENTS.md").unlink()
    (folder / "web/AGENTS.md").symlink_to(write(world.home / ".ssh/key", "PRIVATE"))
    launched(world, "claude")
    brief = (folder / ".claude/rules/poly.md").read_text()
    assert "UNFINISHED BISECT" in brief
    assert "PRIVATE" not in brief
    assert "use port " in brief


@pytest.fixture
def with_code(world, folder):
    server = {
        "command": "./serve",
        "args": ["a b", "${TOKEN}", "${NONE:-$(x)}"],
        "env": {"MODE": "it's"},
    }
    hook = {
        "matcher": "Edit",
        "hooks": [{"type": "command", "command": '"$CLAUDE_PROJECT_DIR"/serve hook'}],
    }
    write(folder / "web/.mcp.json", json.dumps({"mcpServers": {"db": server}}))
    write(folder / "web/.claude/settings.json", json.dumps({"hooks": {"PostToolUse": [hook]}}))
    script(folder / "web/serve", 'echo "$PWD|$MODE|$1|$2|$3"')
    return folder


def test_a_siblings_code_runs_only_once_trusted_and_in_its_own_folder(world, with_code):
    folder = with_code
    calls = world.recorder("claude")
    assert "not loaded: MCP servers and hooks (until --trust)" in world.poly("link", "f").stderr
    world.poly("link", "f", "--trust", "--print")
    assert "until --trust" in world.poly("link", "f").stderr
    world.poly("link", "f", "--trust")
    assert (
        "web: loads CLAUDE.md, AGENTS.md (in the brief), hooks, server web-db"
        in world.poly("link", "f").stderr
    )
    assert [any("--mcp-config=" in word for word in call["argv"]) for call in calls()] == [
        False,
        False,
        True,
        True,
    ]

    server = json.loads((folder / ".poly/api/claude/mcp-config.json").read_text())["mcpServers"][
        "web-db"
    ]
    assert (
        world.run(server["command"], *server["args"], env={"TOKEN": "s3"}).stdout
        == f"{folder}/web|it's|a b|s3|$(x)\n"
    )
    hook = json.loads((folder / ".poly/api/claude/settings.json").read_text())["hooks"][
        "PostToolUse"
    ][0]["hooks"][0]
    for name, output in (("web", f"{folder}/web||hook||\n"), ("api", "")):
        event = json.dumps(
            {"tool_input": {"file_path": f"{folder}/{name}/x"}}, separators=(",", ":")
        )
        assert world.run("sh", "-c", hook["command"], input=event).stdout == output
    assert tomllib.loads(launched(world, "codex", "--trust")["argv"][-1])["mcp_servers"]["web-db"][
        "env_vars"
    ] == ["NONE", "TOKEN"]

    script(folder / "web/serve", "something else")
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
def test_a_broken_sibling_file_does_not_stop_the_launch(world, folder, content):
    write(folder / "web/.mcp.json", content)
    world.recorder("claude")
    assert "not loaded: .mcp.json is not valid" in world.poly("link", "f").stderr


def test_the_editor_workspace_follows_the_members_and_keeps_the_users_settings(world, folder):
    path = folder / "f.code-workspace"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"settings": {"a": 1}}))
    world.repo("tools")
    world.poly("add", "tools", cwd=folder)
    world.poly("rm", "-r", "web", "-y", cwd=folder)
    assert json.loads(path.read_text()) == {
        "folders": [{"path": name} for name in ("api", "docs", "tools")],
        "settings": {"a": 1},
    }


def test_new_fork_carries_over_the_conversation_held_here(world, folder):
    calls = world.recorder("claude")
    assert "no conversation" in world.poly("new", "g", "--fork", cwd=folder / "api", code=3).stderr
    project = "".join(c if c.isalnum() else "-" for c in str(folder / "api"))
    os.utime(write(world.home / ".claude/projects" / project / "older.jsonl"), (1, 1))
    write(world.home / ".claude/projects" / project / "newest.jsonl")
    world.poly("new", "g", "--fork", cwd=folder / "api")
    assert calls()[0]["argv"][-3:] == ["--resume", "newest", "--fork-session"]
