from support.world import write


def test_setup_edits_no_rc_file_and_can_be_undone(world):
    theirs = write(world.home / ".local/share/man/man1/git-poly.1", "an installer's")
    before = sorted(world.home.rglob("*"))
    world.poly("setup")
    world.poly("setup")
    assert (theirs.parent / "git-poly-new.1").is_symlink()
    assert not list(world.home.glob(".*rc"))
    world.poly("setup", "--uninstall")
    assert sorted(world.home.rglob("*")) == before
    assert theirs.read_text() == "an installer's"
