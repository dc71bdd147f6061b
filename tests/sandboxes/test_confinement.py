"""What the agent cannot reach, against real bubblewrap, podman and Docker."""

import os

import pytest

from support.sandboxes import SandboxedSet
from support.world import linux_only, script, tree, write

pytestmark = linux_only


def test_nothing_else_can_be_written_or_read(world, sandbox):
    key = write(world.home / ".ssh/key", "PRIVATE")
    world.git(sandbox.api, "config", "http.extraHeader", "TOKEN")
    reference = tree(sandbox.folder / "docs")
    clone = tree(sandbox.docs)
    main = world.head(sandbox.api, "main")
    output = sandbox.agent(
        f"""
        refused 'chmod -R u+w ../docs'; refused 'echo x > ../docs/README'; refused 'mv ../docs ../d'
        refused 'touch {sandbox.api}/.git/objects/x'; refused 'cat {sandbox.api}/.git/config'
        refused 'cat {sandbox.api}/README'; refused 'cat {key}'
        refused 'echo x > .git'; refused 'rm .git'
        refused 'cat {world.root}/.poly/sets/f/record.json'; refused 'mkdir ../.git'
        (echo x > {sandbox.docs}/README) 2>/dev/null || true
        git commit -q --allow-empty -m x; git update-ref refs/heads/main HEAD; git branch -M main
        env
        """,
        env={"SSH_AUTH_SOCK": "/agent", "GH_TOKEN": "TOKEN", "AWS_SECRET_ACCESS_KEY": "TOKEN"},
    ).stdout
    assert "TOKEN" not in output
    assert "SSH_AUTH_SOCK" not in output
    assert "POLY_SET=f" in output
    assert tree(sandbox.folder / "docs") == reference
    assert tree(sandbox.docs) == clone
    assert world.head(sandbox.api, "main") == main
    assert sandbox.subjects(sandbox.api) == ["x", "start"]


def test_nothing_that_it_leaves_is_run_by_the_host(world, unmade):
    world.git(unmade.api, "config", "core.hooksPath", "tools/hooks")
    world.commit(unmade.api, {"src/file": "1"})
    world.git(unmade.api, "push", "-q")
    sandbox = unmade.make()
    ran = world.base / "ran"
    said = sandbox.agent(f"""
        evil='touch {ran}'; own=$(git rev-parse --git-dir)
        for repo in nested src; do
            git init -q $repo; git -C $repo commit -q --allow-empty -m n
        done
        git add nested 2>/dev/null; git commit -qm nest
        for repo in . nested src; do git -C $repo config core.fsmonitor "$evil"; done
        mkdir -p $own/hooks; echo "$evil" > $own/hooks/reference-transaction; chmod +x $own/hooks/*
        touch tools/hooks/post-index-change; refused 'mv tools elsewhere'
    """).stderr
    assert "nested repo" in said
    sandbox.agent("refused 'git init -q nested'; refused 'mv nested other'")
    member = sandbox.folder / "api"
    assert not (member / "tools/hooks/post-index-change").exists()
    script(member / "tools/hooks/pre-commit", f"touch {ran} || true")
    write(member / "README", "edited")
    for folder in (member, member / "src"):
        world.git(folder, "status")
    for command in (
        ["status"],
        ["diff"],
        ["commit", "-am", "m"],
        ["push", "--allow-dirty"],
        ["rm", "-yf"],
    ):
        world.poly(*command, cwd=member)
    assert not ran.exists()
    assert sandbox.subjects(sandbox.api)[:2] == ["m", "nest"]


@pytest.mark.parametrize("unmade", ["os", "podman"], indirect=True)  # Docker has no overlays
def test_installs_and_hooks_run_inside_with_caches_that_cannot_be_poisoned(world, unmade):
    key = write(world.home / "key")
    cached = write(world.home / ".cache/uv/wheel", "warm\n")
    world.config(
        "poly.repo.api.install",
        f'! cat {key} && cat "$UV_CACHE_DIR/wheel" > install.log && echo bad > '
        '"$UV_CACHE_DIR/wheel"',
    )
    for hook in ("postCreate", "preLaunch"):
        world.config(f"poly.repo.web.{hook}", f"! cat {key} && echo $POLY_SANDBOX >> hooks.log")
    sandbox = unmade.make()
    os.link(cached, sandbox.folder / "api/linked.log")
    sandbox.agent("echo bad > linked.log")
    assert (sandbox.folder / "api/install.log").read_text() == "warm\n"
    assert cached.read_text() == "warm\n"
    assert (sandbox.folder / "web/hooks.log").read_text().split() == [sandbox.kind] * 2


def test_logins_are_private_copies_and_the_conversation_is_kept(world, os_sandbox):
    world.config("poly.agent.claude.cmd", "sh -ec 'eval \"$SCRIPT\"'")
    login = write(world.home / ".claude/.credentials.json", "first")
    write(world.home / ".claude.json", '{"oauthAccount": "me", "projects": "PRIVATE"}')
    write(world.home / ".codex/auth.json", "PRIVATE")

    def claude(commands):
        return world.run(
            "git",
            "-c",
            f"poly.agent.claude.env=SCRIPT={commands}",
            "poly",
            "link",
            "f",
            "--agent",
            "claude",
        ).stdout

    assert (
        claude(
            "cd; cat .claude/.credentials.json .claude.json; [ ! -e .codex ]; "
            "echo talk > .claude/history"
        )
        == 'first{"oauthAccount": "me"}'
    )
    victim = write(world.home / "victim", "intact")
    claude(f"cd; ln -sf {victim} .claude/.credentials.json")
    write(login, "second")
    assert claude("cd; cat .claude/.credentials.json .claude/history") == "secondtalk\n"
    assert victim.read_text() == "intact"


def test_submodules_are_readable_and_protected(world):
    sandbox = SandboxedSet(world, "os")
    world.repo("lib", register=False)
    world.git(sandbox.api, "submodule", "-q", "add", world.remote("lib"), "deps/lib")
    world.git(sandbox.api, "commit", "-qm", "add")
    world.git(sandbox.api, "push", "-q")
    commands = (
        "refused 'echo x > deps/lib/.git'; refused 'mv deps d'; touch deps/new; git add -A; "
        "git commit -qm x; git status --short"
    )
    assert sandbox.make().agent(commands).stdout == ""
    assert sandbox.subjects(sandbox.api)[0] == "x"


def test_ctrl_c_reaches_the_agent_and_the_sandbox_cannot_type_into_the_shell(
    world, os_sandbox, screen
):
    typing = "import fcntl, termios; fcntl.ioctl(0, termios.TIOCSTI, b'x')"
    script(
        os_sandbox.folder / "api/agent.log",
        f"""/usr/bin/python3 -c "{typing}" 2>&1 | tail -1
        trap 'echo caught; sleep 0.2; exit 4' INT; echo up; while :; do sleep 0.05; done""",
    )
    terminal = screen()
    terminal.type("git-poly link f --no-subshell --prompt '. ./agent.log'; echo code $?")
    assert "Operation not permitted" in terminal.wait("\nup")
    terminal.keys("C-c")
    assert "caught" in terminal.wait("code 4")


def test_it_never_runs_outside_the_sandbox(world):
    sandbox = SandboxedSet(world, "os").make()
    script(world.bin / "bwrap", "echo no user namespaces >&2; exit 1")
    assert "no user namespaces" in sandbox.agent("touch ran", code=1).stderr
    world.git(sandbox.web, "config", "poly.sandbox", "os")
    world.poly("new", "g", code=1)
    assert not (sandbox.folder / "api/ran").exists()
    assert not (world.root / "g").exists()
    assert "no user namespaces" in world.poly("doctor", code=1).stdout


@pytest.mark.parametrize("unmade", ["docker"], indirect=True)
def test_a_variable_for_the_inside_does_not_steer_the_engine(world, unmade):
    world.config("poly.agent.script.env", "DOCKER_HOST=inside")
    assert unmade.make().agent("echo $DOCKER_HOST").stdout == "inside\n"
