from gitpolytree.cli.table import COMMANDS


def test_help_fits_a_screen(world):
    lines = world.poly("-h").stdout.splitlines()
    assert len(lines) <= 24
    assert max(map(len, lines)) <= 80


def test_help_lists_every_command(world):
    lines = world.poly("-h").stdout.splitlines()
    assert all(any(f" {name} " in line for line in lines) for name in COMMANDS)


def test_a_commands_help_starts_with_its_usage(world):
    assert world.poly("commit", "-h").stdout.startswith("usage: git poly commit [options]")


def test_version(world):
    assert world.poly("--version").stdout.startswith("git poly version ")
