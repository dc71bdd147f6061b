import pytest

from support.agents import launched, puppet
from support.world import write


def test_a_set_remembers_its_agent_and_a_flag_lasts_one_launch(world):
    world.pair()
    codex = world.recorder("codex", "sys.exit(7)")
    world.poly("new", "f", code=7)
    claude = world.recorder("claude")
    world.poly("link", "f", "--agent", "Claude", "--host", "web")
    world.poly("link", cwd=world.root / "f/web", code=7)
    assert [call["cwd"][-3:] for call in (*codex(), *claude())] == ["api", "api", "web"]


@pytest.mark.parametrize("install", ["auto", "npm run setup"])
def test_link_installs_only_what_is_due(world, install):
    world.repo("web", {"package-lock.json": "1"})
    world.config("poly.install", install)
    broken = write(world.base / "broken")
    calls = world.recorder("npm", f"print('the cause'); sys.exit(os.path.exists({str(broken)!r}))")
    agent = world.recorder("claude")
    error = world.poly("new", "f", code=1).stderr
    assert "the cause" in error
    assert "setup.log" in error
    assert not agent()
    assert world.repos_in("list")["web"]["stale"]
    world.poly("link", "f", "--no-setup")
    broken.unlink()
    assert world.repos_in("new", "f")["web"]["action"] == "retried"
    world.poly("link", "f")
    assert len(calls()) == 2
    assert not world.repos_in("status", "f")["web"]["stale"]
    write(world.root / "f/web/package-lock.json", "2")
    assert "not installed" in world.poly("list").stdout
    world.poly("link", "f")
    assert len(calls()) == 3
    assert len(agent()) == 3


@pytest.mark.parametrize("mode", ["--print", "--json"])
@pytest.mark.parametrize("flag", ["--terminal=tmux", "--subshell", "--no-subshell", "--no-setup"])
def test_a_flag_for_starting_is_an_error_when_nothing_starts(world, folder, mode, flag):
    result = world.poly("link", "f", mode, flag, code=2)
    assert f"{flag.partition('=')[0]} has no effect with {mode}" in result.stdout + result.stderr


@pytest.mark.parametrize("words", [["--agent", "codex"], ["--resume"], ["--", "-x"]])
def test_launch_options_are_an_error_when_a_team_is_only_listed(world, words):
    world.pair()
    world.new("f", "--team", "t")
    assert "has no effect" in world.json("link", "--team", "t", *words, code=2)["error"]["message"]


def test_a_team_and_a_name_exclude_each_other(world, folder):
    assert "exclude each other" in world.poly("link", "f", "--team", "t", code=2).stderr


def test_resume_and_fork_exclude_each_other(world, folder):
    assert "exclude each other" in world.poly("link", "f", "--resume", "--fork", code=2).stderr


def test_a_prompt_that_is_too_long_is_refused(world, folder):
    assert "longer than" in world.poly("link", "f", "--prompt", "x" * 100_001, code=2).stderr


def test_an_unknown_terminal_is_refused_before_the_install(world, folder):
    world.recorder("claude")
    world.config("poly.install", "touch ~/installed")
    world.poly("link", "f", "--terminal", "nonesuch", code=2)
    assert not (world.home / "installed").exists()


def test_print_gives_a_line_for_each_set_of_a_team(world):
    world.pair()
    folders = [world.new(name, "--team", "t") for name in ("one", "two")]
    lines = world.poly("link", "--team", "t", "--print").stdout.splitlines()
    assert [line.split()[1] for line in lines] == [f"{folder}/api" for folder in folders]


def test_a_second_agent_starts_with_a_warning(world, folder):
    calls = world.recorder("claude")
    with puppet(world):
        assert "sh is already running on f" in world.poly("link", "f").stderr
    assert len(calls()) == 1


def test_another_member_stands_in_for_a_host_that_was_taken_out(world, folder):
    world.poly("rm", "f", "-r", "api", "-y")
    assert launched(world, "claude")["cwd"] == str(folder / "web")


def test_an_agent_that_cannot_be_given_the_siblings_is_not_said_to_have_them(world, folder):
    world.config("poly.agent.acme.cmd", "true")
    said = world.poly("link", "f", "--agent", "acme").stderr
    assert "with web" not in said
    assert "poly.agent.acme.attach is not set" in said


def test_no_launch_installs_what_is_due_and_needs_no_agent(world, folder):
    world.config("poly.install", "touch ~/installed")
    world.poly("link", "f", "--no-launch")
    assert (world.home / "installed").exists()


def test_an_option_for_the_agent_is_an_error_with_no_launch(world):
    assert "--resume has no effect" in world.poly("link", "--no-launch", "--resume", code=2).stderr
