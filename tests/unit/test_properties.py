"""Seeded property tests of the small pieces."""

import os
import shlex
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gitpolytree import text
from gitpolytree.agents.sibling_code import _shell_word
from gitpolytree.cli import layout
from gitpolytree.errors import UsageError
from gitpolytree.forges import links
from gitpolytree.forges.base import parse_url
from gitpolytree.git import refs
from gitpolytree.git.run import REPOSITORY_VARIABLES
from gitpolytree.model import Member, Record
from gitpolytree.ops.prune import parse_age
from gitpolytree.provision import dotenv
from gitpolytree.sets import stored

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=120)
words = st.text(st.sampled_from(" \t\n'\"`$\\{}#=;*-aé功"), max_size=12)


def sh(line):
    return subprocess.run(
        ["sh", "-c", line], capture_output=True, encoding="utf-8", check=True
    ).stdout


@seeded
@given(
    st.lists(
        st.sampled_from(
            ["a", "é", "/", ".", "-", "@", "{", ".lock", "HEAD", " ", "~", "*", "\\", "\x7f"]
        ),
        max_size=5,
    ).map("".join)
)
def test_branch_names_are_judged_as_git_judges_them(name):
    answer = subprocess.run(
        ["git", "check-ref-format", "--branch", name],
        capture_output=True,
        encoding="utf-8",
        cwd="/",
    )
    assert refs.is_branch_name(name) == (answer.stdout == f"{name}\n" and name != "@")


def test_every_variable_that_ties_git_to_a_repo_is_dropped(world):
    named = world.git(world.home, "rev-parse", "--local-env-vars").split()
    assert {name for name in named if not name.startswith("GIT_CONFIG")} <= set(
        REPOSITORY_VARIABLES
    )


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


@seeded
@given(words.filter(lambda word: "${a" not in word))
def test_a_servers_argument_stays_text(word):
    assert sh(f"printf %s {_shell_word(word)}") == word


@seeded
@given(words, words, st.dictionaries(st.sampled_from("abc"), st.just("https://x/1")))
def test_links_replace_only_their_own_block(above, below, siblings):
    body = above + links.with_links("", {"old": "gone"}, "#1") + below
    linked = links.with_links(body, siblings, None)
    assert linked.startswith(above)
    assert linked.endswith(below)
    assert "gone" not in linked
    assert links.with_links(linked, siblings, None) == linked


@seeded
@given(st.lists(st.tuples(*[st.text("ab 功", max_size=70)] * 3), max_size=4))
def test_tables_fit_and_lose_nothing(rows):
    lines = layout.columns(rows, 60)
    assert all(layout.width(line) <= 60 for line in lines)
    assert sorted("".join(lines).replace(" ", "")) == sorted(
        "".join(map("".join, rows)).replace(" ", "")
    )


@seeded
@given(words)
def test_a_field_is_filled_in_once_and_a_command_can_be_pasted(value):
    assert text.expand(["<{a}>", "{b}"], {"a": value + "{b}", "b": "2"}) == [f"<{value}{{b}}>", "2"]
    assert shlex.split(text.command("rm", value)) == ["git", "poly", "rm", value]


def test_a_record_survives_being_stored(tmp_path):
    member = Member("api", os.fsdecode(b"/caf\xe9"), "/set/api", "größe", port=20000)
    record = Record("it's", "/set", "/state", "größe", (member,), port_blocks=(20000,))
    stored.write(str(tmp_path / "record"), stored.dump_record(record))
    assert stored.read(str(tmp_path / "record"), stored.load_record) == record


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("git@github.com:acme/api.git", ("github.com", "acme/api")),
        (
            "https://user:token@GitLab.example.com:8443/a/b/c.git/",
            ("gitlab.example.com:8443", "a/b/c"),
        ),
        ("ssh://git@host.example:2222/acme/api", ("host.example", "acme/api")),
        ("/srv/api.git", None),
        ("../api", None),
        ("file:///srv/api.git", None),
    ],
)
def test_remote_urls(url, expected):
    assert parse_url(url) == expected


def test_ages():
    ages = {
        "30s": 30,
        "5m": 300,
        "12H": 43200,
        " 14d ": 14 * 86400,
        "2": 172800,
        "2 weeks": 1209600,
        "1.month.ago": 2592000,
    }
    assert {age: parse_age(age) for age in ages} == ages
    for age in ("", "d", "-1d", "3 fortnights"):
        with pytest.raises(UsageError):
            parse_age(age)
