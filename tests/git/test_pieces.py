"""A long output is read in pieces, which must give what the whole would."""

import pytest

from gitpolytree.git import conversions, index, trees
from gitpolytree.git.handle import Git

from support.world import write


@pytest.mark.parametrize("size", [1, 7, 64, 1 << 18])
def test_the_size_of_the_pieces_changes_no_answer(inside, monkeypatch, size):
    names = ["a b", "größe", "line\nbreak", "x" * 200]
    attributes = "*.ipynb filter=strip\n*.bin filter=lfs\n*.txt text\n"
    others = {".gitattributes": attributes, "n.ipynb": "1", "big.bin": "2", "dos.txt": "3\n"}
    repo = inside.repo("api", dict.fromkeys(names, "0") | others, remote=False)
    inside.git(repo, "update-index", "--assume-unchanged", *names)
    write(repo / "dos.txt", b"3\r\n")
    monkeypatch.setattr("gitpolytree.git.command._PIECE_BYTES", size)

    git = Git(str(repo))
    assert set(trees.entries(git, "HEAD")) == {*names, *others, "README", ".gitignore"}
    assert list(trees.entries(git, "HEAD", {"a b", "absent"})) == ["a b"]
    assert sorted(index.read(git).flagged) == names
    assert conversions.find(git) == (["n.ipynb"], {"dos.txt": inside.head(repo, "HEAD:dos.txt")})
