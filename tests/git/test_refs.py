import subprocess

from hypothesis import given
from hypothesis import strategies as st

from gitpolytree.git import refs

from support.properties import seeded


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
