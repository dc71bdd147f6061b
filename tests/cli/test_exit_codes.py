import shutil

import pytest

from support.world import write


@pytest.mark.parametrize(
    ("code", "name", "args"),
    [
        (1, "failed", ("run", "--set", "f", "--", "false")),
        (2, "usage", ("list", "--nonsense")),
        (3, "not_found", ("status", "nothing")),
        (4, "unreachable", ("new", "g", "--no-launch")),
        (5, "refused", ("rm", "f", "-y")),
    ],
)
def test_each_kind_of_error_has_its_exit_code_and_the_same_shape(world, folder, code, name, args):
    write(folder / "api/dirty")
    shutil.rmtree(world.remote("web"))

    answer = world.json(*args, code=code)
    assert answer["schema"] == 1
    assert answer["ok"] is False
    assert answer["error"]["code"] == name
    assert set(answer["error"]) == {"code", "message", "hint"}

    plain = world.poly(*args, code=code)
    assert plain.stderr.startswith("error: ")
    assert "error" not in plain.stdout
