import os

from support.world import script


def learn_default_branches(world):
    """For the rest of the day, `new` makes one connection to each remote and not two."""
    world.new("earlier")


def test_fetches_wait_together(world):
    """Each fetch only ends once all ten have begun."""
    gate = world.base / "gate"
    gate.mkdir()
    barrier = script(
        world.base / "barrier",
        f"touch {gate}/$$; for i in $(seq 400); do [ $(ls {gate} | wc -l) -ge 10 ] && exec "
        'git-upload-pack "$@"; sleep 0.05; done; exit 1',
    )
    clones = [world.repo(f"r{number}") for number in range(10)]
    learn_default_branches(world)
    for clone in clones:
        world.git(clone, "config", "remote.origin.uploadpack", barrier)
    world.new("f")
    assert len(os.listdir(gate)) == 10


def test_a_server_that_takes_one_connection_at_a_time(world):
    busy = world.base / "busy"
    server = script(
        world.base / "server",
        f'mkdir {busy} || exit 255; sleep 0.1; rmdir {busy}; exec git-upload-pack "$@"',
    )
    for number in range(5):
        world.git(world.repo(f"r{number}"), "config", "remote.origin.uploadpack", server)
    assert len(world.repos_in("new", "f")) == 5


def test_passwords_are_asked_in_turn_and_only_on_a_terminal(world, screen):
    ask = script(
        world.base / "ask",
        'printf "password for %s: " "${1##*/}" > /dev/tty && read -r typed < /dev/tty && exec '
        'git-upload-pack "$@"',
    )
    clones = world.pair()
    learn_default_branches(world)
    for clone in clones:
        world.git(clone, "config", "remote.origin.uploadpack", ask)
    world.poly("new", "f", "--no-launch", code=4, start_new_session=True)
    terminal = screen()
    terminal.type("git poly new f --no-launch")
    for name in ("api", "web"):
        terminal.wait(f"password for {name}.git:")
        terminal.type("secret")
    terminal.wait("is ready")


def test_the_files_are_checked_out_while_the_fetch_runs(world):
    """The fetch ends only once the worktree has its files."""
    wait = script(
        world.base / "wait",
        f'for i in $(seq 400); do [ -e {world.root}/f/api/README ] && exec git-upload-pack "$@"; '
        "sleep 0.05; done; exit 1",
    )
    world.git(world.repo("api"), "config", "remote.origin.uploadpack", wait)
    world.new("f")


def test_a_slow_remote_is_named(world):
    _, web = world.pair()
    world.git(web, "config", "remote.origin.uploadpack", "sleep 5; git-upload-pack")
    said = world.poly("new", "f", "--no-launch").stderr
    assert "Still waiting for web (origin)." in said
    assert "--no-fetch" in said
