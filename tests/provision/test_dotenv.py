import io
import json
import os
import subprocess
import sys

import pytest
from dotenv import dotenv_values
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st

from gitpolytree.provision import dotenv

from support.properties import seeded, sh, words
from support.world import PROJECT, need, write

NODE_PACKAGES = PROJECT / ".cache/node"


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


def test_env_entries_never_write_through_a_link(world):
    linked = write(world.repo("api") / ".env", "A=1\n")
    world.config("poly.symlink", ".env")
    world.config("poly.env", "NAME={set}")
    assert (world.new("f") / "api/.env").read_text() == "A=1\nNAME=f\n"
    assert linked.read_text() == "A=1\n"


def test_with_a_tracked_env_file_the_value_reaches_the_app_in_other_ways(world):
    world.repo("api", {".env": "NAME=tracked\n"})
    world.config("poly.env", "NAME={set}")
    member = world.new("f") / "api"
    app = "import dotenv, os; dotenv.load_dotenv('.env'); print(os.environ['NAME'])"
    assert world.poly("run", sys.executable, "-c", app, cwd=member).stdout == "f\n"
    assert (member / ".env.local").read_text() == "NAME=f\n"
    assert world.status(member) == ""


def test_files_that_override_env_get_the_value_too(world):
    api = world.repo("api", {".gitignore": ".env\n*.local\n", ".env.development": "B=old\n"})
    write(api / ".env.local", "A=old\nC=mine\n")
    world.config("poly.env", "A={set}", "B={set}")
    member = world.new("f") / "api"
    assert (member / ".env.local").read_text() == "A=f\nC=mine\n"
    assert (member / ".env.development.local").read_text() == "B=f\n"


def test_a_value_outlasts_a_hook_that_replaces_the_file(world):
    world.repo("api", {".env.example": "A=example\nB=2\n"})
    world.config("poly.env", "A=~/{set}")
    world.config("poly.postCreate", "cp .env.example .env")
    assert (world.new("f") / "api/.env").read_text() == f"A={world.home}/f\nB=2\n"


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
@given(words.filter(lambda value: not set(value) & set("'\\")))
def test_an_env_value_without_a_quote_or_backslash_survives_a_shell(value):
    assert sh(dotenv.with_values("", {"KEY": value}) + 'printf %s "$KEY"') == value


@pytest.fixture(scope="module")
def node_dotenv():
    """Gives what Node's dotenv reads in a text."""
    program = """
        const dotenv = require("dotenv");
        require("readline").createInterface({input: process.stdin}).on("line", (line) =>
            console.log(JSON.stringify(dotenv.parse(JSON.parse(line)))));
    """
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen([need("node"), "-e", program], cwd=NODE_PACKAGES, **pipes) as node:

        def parse(content):
            print(json.dumps(content), file=node.stdin, flush=True)
            return json.loads(node.stdout.readline())

        yield parse


@settings(seeded, max_examples=400)
@given(st.text(st.sampled_from(" \t\n\r'\"`$\\{}#=;(n5é"), max_size=8))
@example('it\'s $5 "x"')
@example("C:\\new\\")
def test_dotenv_libraries_read_a_value_back_unchanged(node_dotenv, value):
    assume("${" not in value)  # python-dotenv fills that in, whatever the quotes
    content = dotenv.with_values("A='1'\nKEY=old\nZ=\"2\"\n", {"KEY": value})
    expected = {"A": "1", "KEY": "old" if dotenv.quoted(value) is None else value, "Z": "2"}
    assert dotenv_values(stream=io.StringIO(content)) == expected
    assert node_dotenv(content) == expected


@pytest.mark.parametrize("value", ['it\'s $5 "x"', "p#ss w'rd", '{"a": "#1"}', "a\nb", "C:\\x\\"])
def test_awkward_values_have_a_form(value):
    assert dotenv.quoted(value) is not None


def test_a_value_that_has_no_form_is_named_and_given_as_a_variable(world):
    world.repo("api")
    value = "a'b\"c#d"
    world.config("poly.env", f"KEY={value}")
    assert "not setting KEY" in world.poly("new", "f", "--no-launch").stderr
    assert world.poly("run", "--set", "f", "printenv", "KEY").stdout == f"{value}\n"


@pytest.mark.parametrize("entry", ['TITLE="two words"', "TITLE='two words'", "TITLE=two words"])
def test_quotes_around_an_entrys_value_are_not_part_of_it(world, entry):
    world.repo("api")
    world.config("poly.env", entry)
    shown = world.run("sh", "-c", '. ./.env; echo "$TITLE"', cwd=world.new("f") / "api")
    assert shown.stdout == "two words\n"
