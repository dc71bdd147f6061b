"""One suite, against real bubblewrap and real podman. The agent is a shell script."""

import os
import signal
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from support.containers import IMAGE, use_podman
from support.world import linux_only, need, script, tree, until, write

pytestmark = linux_only
REFUSED = 'refused() { if (eval "$1") 2>/dev/null; then echo "allowed: $1"; exit 1; fi; }\n'


class Boxed:
    def __init__(self, world, kind):
        self.world, self.kind = world, kind
        self.api, self.web = world.pair()
        self.docs = world.repo("docs")
        self.folder = world.root / "f"
        world.config("poly.agent", "script")
        world.config("poly.agent.script.cmd", "sh -ec")

    def make(self):
        self.world.new("f", "--ref", "docs", "--sandbox", self.kind)
        return self

    def agent(self, commands, **options):
        return self.world.poly("link", "f", "--prompt", REFUSED + commands, **options)

    def start(self, commands):
        """An agent that runs its commands, then waits for a file `go.log`."""
        wait = "touch ready.log; until [ -e go.log ]; do sleep 0.05; done"
        child = self.world.start("git-poly", "link", "f", "--prompt", f"{commands}; {wait}")
        until((self.folder / "api/ready.log").exists)
        return child

    def finish(self, child):
        write(self.folder / "api/go.log")
        return child.communicate()[1]

    def subjects(self, clone, branch="f"):
        return self.world.git(clone, "log", "--format=%s", branch).split("\n")


@pytest.fixture(params=["os", "podman"])
def unmade(world, request):
    need("bwrap")
    if request.param == "podman":
        use_podman(world)
        world.config("poly.image", IMAGE)
    return Boxed(world, request.param)


@pytest.fixture
def box(unmade):
    return unmade.make()


@pytest.fixture
def os_box(world):
    """For what the host does with a box's work, which is the same for every kind."""
    return Boxed(world, "os").make()


def test_git_works_inside_and_the_commits_arrive(world, box):
    box.agent("""
        echo 1 > one; git add one; git commit -qm one; git commit -q --amend -m amended
        git gc -q; git branch -m better
        cd ../web; git switch -qc side origin/main; git commit -q --allow-empty -m side
        git switch -q f; echo 2 > two; git add two; git commit -qm two; git rebase -q side
        git -C ../docs log -1 >/dev/null
    """)
    assert box.subjects(box.api, "better") == ["amended", "start"]
    assert box.subjects(box.web) == [
        "two",
        "side",
        "start",
    ]
    assert world.git(box.web, "log", "-1", "--format=%ae", "f") == "test@example.invalid"
    assert [world.status(box.folder / name) for name in ("api", "web")] == ["", ""]
    assert (box.folder / "api/one").stat().st_uid == os.getuid()
    world.commit(box.folder / "web", {"three": "3"}, "on the host")
    assert (
        box.agent("git -C ../web log -1 --format=%s; git -C ../web status --short").stdout
        == "on the host\n"
    )


def test_nothing_else_can_be_written_or_read(world, box):
    key = write(world.home / ".ssh/key", "PRIVATE")
    world.git(box.api, "config", "http.extraHeader", "TOKEN")
    reference = tree(box.folder / "docs")
    clone = tree(box.docs)
    main = world.head(box.api, "main")
    output = box.agent(
        f"""
        refused 'chmod -R u+w ../docs'; refused 'echo x > ../docs/README'; refused 'mv ../docs ../d'
        refused 'touch {box.api}/.git/objects/x'; refused 'cat {box.api}/.git/config'
        refused 'cat {box.api}/README'; refused 'cat {key}'
        refused 'echo x > .git'; refused 'rm .git'
        refused 'cat {world.root}/.poly/sets/f/record.json'; refused 'mkdir ../.git'
        (echo x > {box.docs}/README) 2>/dev/null || true
        git commit -q --allow-empty -m x; git update-ref refs/heads/main HEAD; git branch -M main
        env
        """,
        env={"SSH_AUTH_SOCK": "/agent", "GH_TOKEN": "TOKEN", "AWS_SECRET_ACCESS_KEY": "TOKEN"},
    ).stdout
    assert "TOKEN" not in output
    assert "SSH_AUTH_SOCK" not in output
    assert "POLY_SET=f" in output
    assert tree(box.folder / "docs") == reference
    assert tree(box.docs) == clone
    assert world.head(box.api, "main") == main
    assert box.subjects(box.api) == ["x", "start"]


def test_nothing_that_it_leaves_is_run_by_the_host(world, unmade):
    world.git(unmade.api, "config", "core.hooksPath", "tools/hooks")
    world.commit(unmade.api, {"src/file": "1"})
    world.git(unmade.api, "push", "-q")
    box = unmade.make()
    ran = world.base / "ran"
    said = box.agent(f"""
        evil='touch {ran}'; own=$(git rev-parse --git-dir)
        for repo in nested src; do
            git init -q $repo; git -C $repo commit -q --allow-empty -m n
        done
        git add nested 2>/dev/null; git commit -qm nest
        for repo in . nested src; do git -C $repo config core.fsmonitor "$evil"; done
        mkdir -p $own/hooks; echo "$evil" > $own/hooks/reference-transaction; chmod +x $own/hooks/*
        refused 'touch tools/hooks/post-index-change'; refused 'mv tools elsewhere'
    """).stderr
    assert "nested repo" in said
    box.agent("refused 'git init -q nested'; refused 'mv nested other'")
    member = box.folder / "api"
    script(member / "tools/hooks/pre-commit", f"touch {ran}")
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
    assert box.subjects(box.api)[:2] == ["m", "nest"]


@pytest.fixture
def servers():
    class Hello(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"hello\n")

        def log_message(self, *args):
            pass

    pair = [ThreadingHTTPServer(("127.0.0.1", 0), Hello) for _ in range(2)]
    for server in pair:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    yield [f"127.0.0.1:{server.server_port}" for server in pair]
    for server in pair:
        server.shutdown()
        server.server_close()


def test_the_network(world, box, servers):
    allowed, other = servers
    assert box.agent(f"curl -fsS http://{other}/").stdout == "hello\n"
    world.config("poly.repo.web.network", "allow")  # the strictest member's value wins
    world.config("poly.allowHost", allowed)
    attempts = (
        f"http://{other}/",
        f"--proxytunnel http://{other}/",
        f"--noproxy 127.0.0.1 http://{allowed}/",
        f"http://{allowed}@{other}/",
    )
    refusals = "".join(f"refused 'curl -fs {attempt}'\n" for attempt in attempts)
    assert (
        box.agent(
            f"{refusals}curl -fsS http://{allowed}/; curl -fsS --proxytunnel http://{allowed}/"
        ).stdout
        == "hello\n" * 2
    )
    world.git(box.docs, "config", "poly.network", "none")
    box.agent(f"refused 'curl -fs http://{allowed}/'")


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
    box = unmade.make()
    os.link(cached, box.folder / "api/linked.log")
    box.agent("echo bad > linked.log")
    assert (box.folder / "api/install.log").read_text() == "warm\n"
    assert cached.read_text() == "warm\n"
    assert (box.folder / "web/hooks.log").read_text().split() == [box.kind] * 2


def test_after_a_crash_the_commits_come_back_and_nothing_is_left_running(world, box):
    with box.start("git commit -q --allow-empty -m before") as child:
        child.send_signal(signal.SIGKILL)
    assert world.repos_in("status", "f")["api"]["ahead"] == 1
    world.poly("rm", "f", "-yf")
    if box.kind == "podman":
        assert (
            str(world.base)
            not in world.run("podman", "ps", "-a", "--format={{.Mounts}}", "--no-trunc").stdout
        )


def test_logins_are_private_copies_and_the_conversation_is_kept(world, os_box):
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


def test_when_both_sides_commit_both_lines_are_kept(world, os_box):
    child = os_box.start("git commit -q --allow-empty -m boxed")
    world.git(os_box.folder / "api", "commit", "-q", "--allow-empty", "-m", "host")
    assert "on the branch 'f-sandbox'" in os_box.finish(child)
    assert [os_box.subjects(os_box.api, branch)[0] for branch in ("f", "f-sandbox")] == [
        "host",
        "boxed",
    ]
    assert world.poly("status", "f").stderr == ""
    os_box.agent("git commit -q --allow-empty -m next")
    assert os_box.subjects(os_box.api) == ["next", "host", "start"]


def test_commits_come_back_while_the_agent_still_runs(world, os_box):
    child = os_box.start("echo 1 > one; git add one; git commit -qm one")
    assert world.poly("diff", "f", "--committed", "--name-only").stdout == "api/one\n"
    assert "still running" in world.poly("rm", "f", "-y", code=5).stderr
    os_box.finish(child)
    world.land("api", "f", "ff-only")
    assert world.json("prune", "-n")["sets"][0]["removed"]


def test_rm_and_restore_lose_nothing_that_is_still_in_the_box(world, os_box):
    os_box.agent(
        "echo 1 > s; git add s; git stash -q; git commit -q --allow-empty -m a; git bisect start"
    )
    assert "in the sandbox" in world.poly("rm", "f", "-y", code=5).stderr
    world.poly("rm", "f", "-yf")
    world.git(os_box.api, "branch", "-D", "f")
    world.collect_garbage(os_box.api)
    world.sweep()
    world.poly("restore", "f")
    assert os_box.agent("git stash pop -q; cat s; git log -1 --format=%s").stdout == "1\na\n"


def test_submodules_are_readable_and_protected(world):
    box = Boxed(world, "os")
    world.repo("lib", register=False)
    world.git(box.api, "submodule", "-q", "add", world.remote("lib"), "deps/lib")
    world.git(box.api, "commit", "-qm", "add")
    world.git(box.api, "push", "-q")
    commands = (
        "refused 'echo x > deps/lib/.git'; refused 'mv deps d'; touch deps/new; git add -A; "
        "git commit -qm x; git status --short"
    )
    assert box.make().agent(commands).stdout == ""
    assert box.subjects(box.api)[0] == "x"


def test_ctrl_c_reaches_the_agent_and_the_box_cannot_type_into_the_shell(world, os_box, screen):
    typing = "import fcntl, termios; fcntl.ioctl(0, termios.TIOCSTI, b'x')"
    script(
        os_box.folder / "api/agent.log",
        f"""/usr/bin/python3 -c "{typing}" 2>&1 | tail -1
        trap 'echo caught; sleep 0.2; exit 4' INT; echo up; while :; do sleep 0.05; done""",
    )
    terminal = screen()
    terminal.type("git-poly link f --no-subshell --prompt '. ./agent.log'; echo code $?")
    assert "Operation not permitted" in terminal.wait("\nup")
    terminal.keys("C-c")
    assert "caught" in terminal.wait("code 4")


def test_it_never_runs_unboxed(world):
    box = Boxed(world, "os").make()
    script(world.bin / "bwrap", "echo no user namespaces >&2; exit 1")
    assert "no user namespaces" in box.agent("touch ran", code=1).stderr
    world.git(box.web, "config", "poly.sandbox", "os")
    world.poly("new", "g", code=1)
    assert not (box.folder / "api/ran").exists()
    assert not (world.root / "g").exists()
    assert "no user namespaces" in world.poly("doctor", code=1).stdout


def test_a_template_is_built_only_when_it_changes_and_never_from_a_repo(world):
    use_podman(world)
    box = Boxed(world, "podman").make()
    recipe = world.home / ".config/git-poly/templates/mine/Containerfile"
    assert world.poly("setup", "--template", "mine").stdout == f"{recipe}\n"
    assert "claude-code" in recipe.read_text()
    world.config("poly.template", "mine")
    try:
        for version, builds in (("1", True), ("1", False), ("2", True)):
            write(
                recipe, f"FROM {IMAGE}\nLABEL git-poly.test={world.base}\nENV VERSION={version}\n"
            )
            result = box.agent("echo $VERSION")
            assert result.stdout == f"{version}\n"
            assert ("building" in result.stderr) == builds
    finally:
        images = world.run(
            "podman", "images", "-q", f"--filter=label=git-poly.test={world.base}"
        ).stdout.split()
        world.run("podman", "rmi", "--force", "--no-prune", *images, code=None)
    world.config("poly.template", write(box.folder / "api/box/Containerfile").parent)
    assert "inside a repo or a set" in box.agent("true", code=5).stderr
