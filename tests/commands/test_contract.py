"""What scripts rely on: JSON, exit codes, and which stream carries what."""

import json
import shutil
import subprocess

from gitpolytree.cli.table import COMMANDS

from support.world import linux_only, script, write

SET_FIELDS = {
    "name",
    "path",
    "branch",
    "host",
    "discovered",
    "agent",
    "sandbox",
    "team",
    "issue",
    "repos",
}
REPO_FIELDS = {"name", "path", "branch", "source", "reference", "base", "port"}
GLANCE = {"health", "head", "dirty", "staged", "modified", "untracked", "conflicted", "operation"}


def test_the_fields_of_each_command(world):
    world.pair()
    world.repo("docs")
    status = {
        "drifted",
        "ahead",
        "behind",
        "merged",
        "remote",
        "conflicts",
        "overlaps",
        "stale",
        "pr",
    }
    expected = [
        (("new", "f", "-r", "api", "-r", "web"), set(), {"action", "commit", "setup"}),
        (("add", "docs", "--set", "f"), set(), {"action", "commit", "setup"}),
        (("link", "f"), set(), set()),
        (("paths", "f"), set(), set()),
        (("list",), {"used", "running", "incomplete", "unnamed"}, GLANCE | {"ahead", "stale"}),
        (("status", "f"), {"next"}, GLANCE | status),
        (("run", "--set", "f", "--", "touch", "made"), set(), {"exit_code", "output"}),
        (("diff", "f"), set(), {"files"}),
        (("commit", "--set", "f", "-A", "-m", "m"), set(), {"commit"}),
        (("sync", "f"), set(), {"action", "before", "after", "conflicts"}),
        (("rename", "--set", "f", "g"), set(), {"was"}),
        (("push", "f"), set(), {"action", "pushed", "pr"}),
        (("prune", "-y"), {"removed", "reason"}, set()),
        (("rm", "f", "-y"), set(), {"state", "branch_deleted"}),
        (("restore", "--list"), {"id", "removed", "expired"}, set()),
        (("restore", "f"), set(), set()),
    ]
    for args, own_set, own_repo in expected:
        answer = world.json(*args)
        assert answer["schema"] == 1
        assert answer["ok"] is True
        assert set(answer["sets"][0]) == SET_FIELDS | own_set, args
        assert set(answer["sets"][0]["repos"][0]) == REPO_FIELDS | own_repo, args


def test_exit_codes_and_the_shape_of_errors(world):
    world.pair()
    write(world.new("f") / "api/dirty")
    shutil.rmtree(world.remote("web"))
    cases = {
        (1, "failed"): ("run", "--set", "f", "--", "false"),
        (2, "usage"): ("list", "--nonsense"),
        (3, "not_found"): ("status", "nothing"),
        (4, "unreachable"): ("new", "g", "--no-launch"),
        (5, "refused"): ("rm", "f", "-y"),
    }
    for (code, name), args in cases.items():
        answer = world.json(*args, code=code)
        assert answer["schema"] == 1
        assert answer["ok"] is False
        assert answer["error"]["code"] == name
        assert set(answer["error"]) == {"code", "message", "hint"}
        plain = world.poly(*args, code=code)
        assert plain.stderr.startswith("error: ")
        assert "error" not in plain.stdout


def test_json_never_launches_or_asks(world):
    world.pair()
    calls = world.recorder("claude")
    world.json("new", "f")
    assert world.json("link", "f")["launch"]["argv"][0] == "claude"
    assert world.json("rm", "f", code=2)["error"]["hint"] == "answer yes with -y"
    assert calls() == []


def test_quiet_and_verbose(world):
    world.pair()
    result = world.poly("new", "f", "--no-launch", "-q")
    assert result.stdout + result.stderr == ""
    assert "git status --porcelain" not in world.poly("list").stderr
    assert " status --porcelain=v2" in world.poly("-v", "list").stderr


def test_help_fits_a_screen(world):
    lines = world.poly("-h").stdout.splitlines()
    assert len(lines) <= 24
    assert max(map(len, lines)) <= 80
    assert all(any(f" {name} " in line for line in lines) for name in COMMANDS)
    assert world.poly("commit", "-h").stdout.startswith("usage: git poly commit [options]")
    assert world.poly("--version").stdout.startswith("git poly version ")


def test_mistakes_get_the_nearest_real_thing(world):
    world.pair()
    world.new("checkout")
    cases = {
        ("stauts",): "status",
        ("ls",): "list",
        ("rm", "out"): "checkout",
        ("link", "--sandbox", "dokcer"): "docker",
        ("status", "chekcout"): "checkout",
        ("new", "x", "-r", "wbe"): "web",
        ("new", "x", "--agent", "claud"): "claude",
        ("link", "checkout", "--terminal", "tumx", "--agent", "sh"): "tmux",
        ("new", "x", "--no-lanch"): "--no-launch",
        ("paths", "checkout", "-r", "apu"): "api",
    }
    world.config("poly.agent.sh.cmd", "sh")
    for args, meant in cases.items():
        assert f"did you mean '{meant}'?" in world.poly(*args, code=None).stderr


def test_other_programs_on_path_are_commands_too(world):
    script(world.bin / "git-poly-hello", 'echo "hello $1"; exit 7')
    assert world.poly("hello", "there", code=7).stdout == "hello there\n"


def test_a_closed_pipe_ends_quietly(world):
    world.pair()
    write(world.new("f") / "api/big", "line\n" * 100_000)
    for args in (["diff", "f"], ["list"], ["run", "--set", "f", "--", "seq", "100000"]):
        with world.start("git-poly", *args) as child:
            child.stdout.close()
            assert child.stderr.read() == ""
        assert child.returncode == 141


@linux_only
def test_odd_streams(world):
    world.pair()
    world.run("sh", "-c", "git-poly new f --no-launch <&-")
    assert "No space left" in world.run("sh", "-c", "git-poly list >/dev/full", code=1).stderr


@linux_only
def test_file_names_that_are_not_utf8(world):
    world.pair()
    write(world.new("f") / "api/caf\udce9")
    assert world.poly("diff", "f", "--name-only").stdout == "api/caf\udce9\n"
    assert json.loads(world.poly("diff", "f", "--json").stdout)["ok"]
    assert "caf\udce9" in world.poly("rm", "f", "-y", code=5).stderr


def test_the_demo_needs_no_terminal_and_touches_no_config(world):
    before = (world.home / ".gitconfig").read_text()
    lines = world.poly("demo", stdin=subprocess.DEVNULL).stdout.splitlines()
    assert [line.rpartition("/")[2] for line in lines[-3:]] == ["api", "web", "docs"]
    assert (world.home / ".gitconfig").read_text() == before
    assert not world.root.exists()
