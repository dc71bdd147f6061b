"""Where the manual and the shell files that came with the package are."""

import os
import sys
from os.path import dirname, join

from gitpolytree import files
from gitpolytree.errors import NotFoundError

_PACKAGE = dirname(dirname(os.path.abspath(__file__)))


def manual_folder() -> str:
    """In a checkout, or under the prefix of a virtualenv or of `pip install --user`."""
    places = [join(dirname(_PACKAGE), "man")]
    for prefix in (sys.prefix, *files.ancestors(_PACKAGE)):
        places.append(join(prefix, "share/man/man1"))
    for place in places:
        if os.path.isfile(join(place, "git-poly.1")):
            return place
    hint = "use -h, or install it again"
    raise NotFoundError("the manual was not installed with this package", hint)


def manual_pages() -> dict[str, str]:
    """Each page's path, by its file name. The folder may hold other programs' pages too."""
    folder = manual_folder()
    pages = {}
    for name in files.names_in(folder):
        if name.startswith("git-poly") and name.endswith(".1"):
            pages[name] = join(folder, name)
    return pages


def shell_file(name: str) -> str:
    return join(_PACKAGE, "completion", name)
