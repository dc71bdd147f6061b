"""Link the manual and the completion files into the user's own folders, or take them out."""

import os
import sys
from os.path import dirname, join

from gitpolytree import files
from gitpolytree.config.settings import xdg
from gitpolytree.errors import NotFoundError, RefusedError, UsageError

_PACKAGE = dirname(dirname(os.path.abspath(__file__)))


def manual_folder() -> str:
    """In a checkout; or under the prefix of a virtualenv or of `pip install --user`."""
    places = [join(dirname(_PACKAGE), "man"), join(sys.prefix, "share/man/man1")]
    places += [join(folder, "share/man/man1") for folder in files.ancestors(_PACKAGE)]
    for place in places:
        if os.path.isfile(join(place, "git-poly.1")):
            return place
    raise NotFoundError(
        "the manual was not installed with this package", "use -h, or install it again"
    )


def shell_file(name: str) -> str:
    return join(_PACKAGE, "completion", name)


def links() -> dict[str, str]:
    """Each link's place and its target."""
    data, manual = xdg("DATA", ".local/share"), manual_folder()
    pages = (
        name
        for name in files.names_in(manual)
        if name.startswith("git-poly") and name.endswith(".1")
    )
    return {join(data, "man/man1", name): join(manual, name) for name in pages} | {
        join(data, "bash-completion/completions/git-poly"): shell_file("git-poly.bash"),
        join(data, "zsh/site-functions/_git-poly"): shell_file("_git-poly"),
        join(data, "fish/vendor_completions.d/git-poly.fish"): shell_file("git-poly.fish"),
        join(data, "fish/vendor_conf.d/git-poly.fish"): shell_file("git-poly.fish"),
    }


def install(dry_run: bool) -> list[str]:
    """Returns the links that were made. What an installer or the user put there stays."""
    due = {place: target for place, target in links().items() if not os.path.exists(place)}
    for place, target in () if dry_run else due.items():
        os.makedirs(dirname(place), exist_ok=True)
        files.discard(place)
        os.symlink(target, place)
    if due and not dry_run:
        made = files.read_text(_ledger()).split("\0")
        files.write(_ledger(), "\0".join(dict.fromkeys(filter(None, [*made, *due]))))
    return list(due)


def _ledger() -> str:
    """pipx makes the very same links, and those are not ours to remove."""
    return join(xdg("DATA", ".local/share"), "git-poly", "links")


def uninstall(dry_run: bool) -> list[str]:
    made = [place for place in files.read_text(_ledger()).split("\0") if os.path.islink(place)]
    for place in () if dry_run else (*made, _ledger()):
        files.discard(place)
        data = xdg("DATA", ".local/share")
        for folder in files.ancestors(dirname(place)):
            if (
                not files.is_within(dirname(folder), data)
                or files.names_in(folder)
                or not os.path.isdir(folder)
            ):
                break
            os.rmdir(folder)
    return made


def copy_template(name: str, dry_run: bool) -> str:
    from gitpolytree.sandboxes.container import DEFAULT_TEMPLATE, template_folder

    if not name or "/" in name or name.startswith("."):
        raise UsageError(f"'{name}' cannot name a template", "use a plain word")
    target = join(template_folder(name), "Containerfile")
    if os.path.lexists(target):
        raise RefusedError(
            f"{files.shorten(target)} exists already", "edit it, or choose another name"
        )
    if not dry_run:
        files.write(target, files.read_text(join(DEFAULT_TEMPLATE, "Containerfile")))
    return target
