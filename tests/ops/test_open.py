import pytest


def test_the_first_known_editor_gets_the_workspace(world, folder):
    calls = world.recorder("code")
    world.recorder("zed")
    (folder / "f.code-workspace").unlink()
    world.poly("open", cwd=folder / "api")
    assert calls()[0]["argv"] == [str(folder / "f.code-workspace")]
    assert (folder / "f.code-workspace").exists()


@pytest.mark.parametrize(
    ("editor", "given"),
    [
        ("mine --wait", ["--wait", "SET/f.code-workspace"]),
        ("mine --cwd={dir}", ["--cwd=SET"]),
        ("zed", ["SET/api", "SET/web"]),
        ("nvim", ["SET"]),
    ],
)
def test_each_editor_gets_what_it_can_open(world, folder, editor, given):
    calls = world.recorder(editor.split()[0], "sys.exit(7)")
    world.config("poly.editor", editor)
    world.poly("open", "f", code=7)
    assert calls()[0]["argv"] == [word.replace("SET", str(folder)) for word in given]


def test_json_gives_the_command_and_starts_nothing(world, folder):
    calls = world.recorder("code")
    assert world.json("open", "f")["argv"][0] == "code"
    assert calls() == []


def test_a_missing_editor_is_named(world, folder):
    world.config("poly.editor", "no-such-editor")
    assert "poly.editor names 'no-such-editor'" in world.poly("open", "f", code=3).stderr
