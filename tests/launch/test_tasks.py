"""A recorded task is kept until an agent has received it."""

import pytest

from support.agents import launched, puppet
from support.world import script


@pytest.fixture(autouse=True)
def with_task(world):
    world.repo("api")
    world.new("f", "--prompt", "the-task")


def is_kept(world):
    return "the-task" in world.poly("link", "f", "--print").stdout


@pytest.mark.parametrize(
    ("agent", "body", "kept"),
    [
        ("claude", "exit 1", True),
        ("claude", "exit 0", True),  # the user left at its first dialog
        ("claude", "git poly report working; exit 1", False),
        ("gemini", "exit 0", False),
        ("gemini", "touch work; exit 1", False),
    ],
)
def test_only_a_sign_of_receipt_ends_it(world, agent, body, kept):
    script(world.bin / agent, body)
    world.poly("link", "f", code=None)
    assert is_kept(world) == kept


def test_another_prompt_leaves_it_waiting(world):
    launched(world, "gemini", "--prompt", "something else")
    assert is_kept(world)


def test_a_second_agent_does_not_get_it_too(world):
    world.config("poly.agent.sh.prompt", "-s {prompt}")
    with puppet(world):
        assert not is_kept(world)
