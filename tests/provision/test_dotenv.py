import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitpolytree.provision import dotenv

from support.properties import seeded, sh, words
from support.world import write


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("A=1\nURL=old\nB=2", "A=1\nURL={}\nB=2"),
        ("\ufeffURL=old\r\nB=größe\r\n", "\ufeffURL={}\r\nB=größe\r\n"),
        ("export URL = 'old' # why\n", "export URL = {} # why\n"),
        (
            'KEY="one\nURL=inside\n"\n# URL=off\nMY_URL=1',
            'KEY="one\nURL=inside\n"\n# URL=off\nMY_URL=1\nURL={}\n',
        ),
        ("A=caf\udce9\r\nB=2", "A=caf\udce9\r\nB=2\r\nURL={}\r\n"),
        ('URL=\nURL="twice"\n', "URL={0}\nURL={0}\n"),
    ],
)
def test_env_entries_leave_every_other_byte(world, before, after):
    api = world.repo("api")
    write(api / ".env", os.fsencode(before))
    world.config("poly.env", "URL=http://localhost:{port}/{set}")
    port = world.repos_in("new", "f")["api"]["port"]
    assert (world.root / "f/api/.env").read_bytes() == os.fsencode(
        after.format(f"http://localhost:{port}/f")
    )


def test_env_entries_never_write_through_a_link_or_in_a_tracked_file(world):
    linked = write(world.repo("api") / ".env", "A=1\n")
    world.repo("web", {".env": "A=1\n"})
    world.repo("docs", {".gitignore": ""})
    world.config("poly.symlink", ".env")
    world.config("poly.env", "NAME={set}")
    assert (
        "web: not setting NAME: .env is tracked"
        in world.poly("new", "it's$x", "--no-launch").stderr
    )
    folder = world.root / "it's$x"
    assert linked.read_text() == "A=1\n"
    assert (folder / "web/.env").read_text() == "A=1\n"
    assert (
        world.run("sh", "-c", '. ./.env; echo "$A $NAME"', cwd=folder / "api").stdout
        == "1 it's$x\n"
    )
    assert (folder / "docs/.env").exists()
    assert world.status(folder / "docs") == ""


def test_env_entries_that_could_not_be_set_are_set_once_the_cause_is_gone(world):
    world.repo("api", {".env": "A=1\n"})
    world.config("poly.env", "NAME={set}")
    member = world.new("f") / "api"
    assert (member / ".env").read_text() == "A=1\n"
    world.run("git", "rm", "--cached", ".env", cwd=member)
    world.run("git", "commit", "-m", "Untrack .env", cwd=member)
    world.poly("new", "f", "--no-launch")
    assert (member / ".env").read_text() == "A=1\nNAME=f\n"


@seeded
@given(
    st.lists(
        st.sampled_from(
            [
                "A=1",
                "export KEY='x'",
                "KEY=",
                'B="two\nKEY=lines"',
                "# KEY=off",
                "",
                "KEY = old # why",
            ]
        )
    ),
    st.sampled_from(["\n", "\r\n"]),
    words,
)
def test_setting_an_env_key_is_idempotent_and_keeps_the_rest(lines, newline, value):
    after = dotenv.with_values(newline.join(lines), {"KEY": value})
    assert dotenv.with_values(after, {"KEY": value}) == after
    at = 0
    for line in lines:
        if not line.startswith(("KEY", "export")):
            at = after.index(line, at) + len(line)


@seeded
@given(words.filter(lambda value: "\n" not in value))
def test_an_env_value_survives_a_shell(value):
    assert sh(dotenv.with_values("", {"KEY": value}) + 'printf %s "$KEY"') == value


@pytest.mark.parametrize("entry", ['TITLE="two words"', "TITLE='two words'", "TITLE=two words"])
def test_quotes_around_an_entrys_value_are_not_part_of_it(world, entry):
    world.repo("api")
    world.config("poly.env", entry)
    shown = world.run("sh", "-c", '. ./.env; echo "$TITLE"', cwd=world.new("f") / "api")
    assert shown.stdout == "two words\n"
