from gitpolytree.cli.command_list import COMMANDS


def listed(output):
    return [line[8:].split()[0] for line in output.splitlines()[1:] if line[7] == " "]


def test_help_fits_a_screen(world):
    lines = world.poly("-h").stdout.splitlines()
    assert len(lines) <= 22
    assert max(map(len, lines)) <= 80


def test_help_shows_the_everyday_commands(world):
    assert {"new", "status", "pull", "undo", "push", "rm"} <= set(listed(world.poly("-h").stdout))


def test_help_says_where_the_other_commands_are(world):
    assert "git poly help -a" in world.poly("-h").stdout


def test_help_all_lists_every_command(world):
    assert listed(world.poly("help", "-a").stdout) == list(COMMANDS)


def test_a_page_that_does_not_exist_gets_the_nearest_one(world):
    assert "did you mean 'sandbox'?" in world.poly("help", "sandbx", code=2).stderr


def test_a_commands_help_starts_with_its_usage(world):
    assert world.poly("commit", "-h").stdout.startswith("usage: git poly commit [options]")


def test_version(world):
    assert world.poly("--version").stdout.startswith("git poly version ")
