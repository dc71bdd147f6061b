"""Files that a sync could harm in places that no commit names."""

import pytest

from support.world import LINES, script, write

NOTEBOOK = "code\nOUTPUT three hours of results\n"


@pytest.mark.parametrize("how", [[], ["--merge"]])
@pytest.mark.parametrize("we_rename", [False, True])
def test_an_ignored_file_where_a_renamed_folder_puts_a_new_one(world, how, we_rename):
    world.repo("api", {"old/text": LINES})
    member = world.new("f") / "api"
    rename, addition = {"old/text": None, "new/text": LINES}, {"old/data.log": "fixture"}
    world.commit(member, rename if we_rename else addition)
    world.upstream("api", addition if we_rename else rename)
    mine = write(member / "new/data.log", "mine")
    assert "new/data.log" in world.poly("sync", "f", *how, code=5).stderr
    assert mine.read_text() == "mine"


class TestInASubmodule:
    @pytest.fixture
    def member(self, world):
        world.repo("lib", register=False)
        world.repo("api")
        seed = world.teammate("api")
        world.git(seed, "submodule", "-q", "add", world.remote("lib"), "lib")
        self.publish(world)
        return world.new("f") / "api"

    def publish(self, world):
        seed = world.base / "seeds/api"
        world.git(seed, "commit", "-qam", "submodule")
        world.git(seed, "push", "-q", "origin", "main")

    def bump(self, world, files):
        world.upstream("lib", files)
        world.git(world.base / "seeds/api/lib", "pull", "-q")
        self.publish(world)

    def test_a_bump_does_not_overwrite_an_ignored_file(self, world, member):
        mine = write(member / "lib/notes.log", "mine")
        self.bump(world, {"notes.log": "theirs"})
        assert "lib/notes.log" in world.poly("sync", "f", code=5).stderr
        assert mine.read_text() == "mine"

    def test_an_ignored_file_elsewhere_does_not_stop_a_bump(self, world, member):
        write(member / "lib/notes.log", "mine")
        self.bump(world, {"other": "1"})
        world.poly("sync", "f")
        assert (member / "lib/other").exists()

    def test_undo_does_not_overwrite_one(self, world, member):
        self.bump(world, {"notes.log": "theirs"})
        world.poly("sync", "f")
        self.bump(world, {"notes.log": None})
        world.poly("sync", "f")
        mine = write(member / "lib/notes.log", "mine")
        world.poly("undo", "f", code=5)
        assert mine.read_text() == "mine"

    @pytest.mark.parametrize("replacement", ["lib", "lib/notes.log"])
    def test_files_that_take_its_place_do_not_harm_one(self, world, member, replacement):
        mine = write(member / "lib/notes.log", "mine")
        seed = world.base / "seeds/api"
        world.git(seed, "rm", "-q", "lib")
        write(seed / replacement, "theirs")
        world.git(seed, "add", "-f", replacement)
        self.publish(world)
        world.poly("sync", "f", code=5)
        assert mine.read_text() == "mine"


@pytest.mark.parametrize(
    ("attributes", "content"),
    [("filter=strip", NOTEBOOK.encode()), ("text", b"one\r\ntwo\n")],
    ids=["filter", "line-endings"],
)
class TestBytesThatGitConvertsAway:
    @pytest.fixture
    def file(self, world, member, attributes, content):
        world.config("filter.strip.clean", "grep -v OUTPUT")
        world.commit(member, {".gitattributes": f"*.nb {attributes}\n", "n.nb": content})
        return member / "n.nb"

    def test_undo_brings_them_back(self, world, member, file, content):
        script(world.bin / "claude", "true")
        world.poly("link", "f", "--no-setup")
        file.unlink()
        world.git(member, "reset", "-q", "--hard")
        world.poly("undo", "f")
        assert file.read_bytes() == content
        assert world.status(member) == ""

    def test_a_rebase_keeps_them(self, world, member, file, content):
        world.upstream("api", {"other": "1"})
        world.poly("sync", "f")
        assert file.read_bytes() == content
        assert world.status(member) == ""

    def test_an_abort_keeps_them(self, world, member, file, content):
        world.commit(member, {"README": "mine"})
        world.upstream("api", {"README": "theirs"})
        world.poly("sync", "f", code=5)
        world.poly("sync", "f", "--abort")
        assert file.read_bytes() == content


def test_a_file_that_a_checkout_gives_back_is_not_copied(world):
    world.config("core.autocrlf", "true")
    world.repo("api")
    world.new("f")
    world.upstream("api", {"other": "1"})
    world.poly("sync", "f")
    assert list(world.root.glob(".poly/sets/f/members/api/checkpoints/files/*")) == []
