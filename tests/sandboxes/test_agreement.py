"""The file in which the host notes where a worktree and its sandbox last agreed."""

import json

import pytest

from support.world import linux_only, write

pytestmark = linux_only


def test_the_first_releases_file_still_opens(world, os_sandbox):
    start = world.head(os_sandbox.api, "f")
    child = os_sandbox.start("git commit -q --allow-empty -m inside")
    released = {"branch": "f", "head": start, "saved": "", "side": "", "repos": [], "open": True}
    write(os_sandbox.agreement_file(), json.dumps(released))
    os_sandbox.finish(child)
    assert os_sandbox.subjects(os_sandbox.api) == ["inside", "start"]


@pytest.mark.parametrize(
    "content",
    ["{", "[]", '{"head": 1}', '{"head": "main"}', '{"head": "", "repos": 1}', '{"format": 2}'],
)
def test_a_file_that_cannot_be_read_is_named_and_left_alone(os_sandbox, content):
    os_sandbox.agent("true")
    file = write(os_sandbox.agreement_file(), content)
    assert str(file) in os_sandbox.agent("true", code=1).stderr
    assert file.read_text() == content
