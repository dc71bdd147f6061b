"""Loading each of our modules when it is first used, and not when it is imported.

Most commands take about as long as their imports, and use under half of what they import. So
`from package import module` gives a stand-in, which loads the module at its first use. Importing
a name out of a module loads it at once, as usual.

importlib's LazyLoader would do the same, but before Python 3.11.9 it is not safe with threads.
"""

import importlib
import os
import sys

_not_loaded: set[str] = set()


class _StandIn:
    __slots__ = ("_module_name",)  # so that even __dict__ is the module's
    _module_name: str

    def __init__(self, module_name: str) -> None:
        object.__setattr__(self, "_module_name", module_name)

    def __getattr__(self, name: str) -> object:
        return getattr(importlib.import_module(self._module_name), name)

    def __setattr__(self, name: str, value: object) -> None:
        setattr(importlib.import_module(self._module_name), name, value)


def defer_modules_of(package_name: str) -> None:
    """Each package's __init__.py calls this."""
    package = sys.modules[package_name]

    def stand_in_for(name: str) -> _StandIn:
        if not os.path.isfile(f"{package.__path__[0]}/{name}.py"):
            raise AttributeError(f"module '{package_name}' has no attribute '{name}'")
        _not_loaded.add(f"{package_name}.{name}")
        return _StandIn(f"{package_name}.{name}")

    # Python asks this for any name that the package does not have yet.
    vars(package)["__getattr__"] = stand_in_for


def load_all() -> None:
    """For a process that runs for hours. After an upgrade, it must not load half of a release."""
    while _not_loaded:
        importlib.import_module(_not_loaded.pop())
