import shlex

from hypothesis import given

from gitpolytree import text

from support.properties import seeded, words


@seeded
@given(words)
def test_a_field_is_filled_in_once(value):
    assert text.expand(["<{a}>", "{b}"], {"a": value + "{b}", "b": "2"}) == [f"<{value}{{b}}>", "2"]


@seeded
@given(words)
def test_a_command_can_be_pasted(value):
    assert shlex.split(text.command("rm", value)) == ["git", "poly", "rm", value]
