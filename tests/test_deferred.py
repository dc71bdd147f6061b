"""Modules are loaded at their first use. Each test needs a Python that has loaded none yet."""

import sys

import pytest

SHOW_LOADED = "import sys; print(*sys.modules, file=sys.stderr)"
ADAPTERS = ("forges", "mcp", "sandboxes", "terminals")


def loaded_by(world, code):
    return world.run(sys.executable, "-c", f"{code}\n{SHOW_LOADED}").stderr.split()


def test_importing_a_module_does_not_load_it(world):
    assert "gitpolytree.spelling" not in loaded_by(world, "from gitpolytree import spelling")


def test_using_a_module_loads_it(world):
    code = "from gitpolytree import spelling; spelling.suggest"
    assert "gitpolytree.spelling" in loaded_by(world, code)


def test_a_module_that_does_not_exist_fails_at_the_import(world):
    code = "try:\n from gitpolytree import nonsense\nexcept ImportError:\n print('refused')"
    assert world.run(sys.executable, "-c", code).stdout == "refused\n"


def test_load_all_also_loads_what_those_modules_import(world):
    code = "from gitpolytree import deferred; from gitpolytree.ops import new; deferred.load_all()"
    assert "gitpolytree.provision.wiring.python" in loaded_by(world, code)


@pytest.mark.parametrize("words", [["list"], ["status", "f"], ["new", "g", "--no-launch"]])
def test_everyday_commands_load_no_adapter_that_they_do_not_use(world, folder, words):
    loaded = loaded_by(world, f"from gitpolytree.cli.main import run; assert run({words}) == 0")
    unused = tuple(f"gitpolytree.{package}." for package in ADAPTERS)
    assert [name for name in loaded if name.startswith(unused)] == []
