"""Link the manual and the completion files into the user's own folders, or take them out.

It also hands out two things for the user to keep: the shell function and a container template.
"""

import os
import shlex
from enum import StrEnum
from os.path import dirname, join
from typing import NamedTuple

from gitpolytree import files
from gitpolytree.config.package_files import manual_pages, shell_file
from gitpolytree.config.settings import xdg
from gitpolytree.errors import RefusedError, UsageError
from gitpolytree.sandboxes.images import DEFAULT_TEMPLATE, template_folder
from gitpolytree.sets.context import Context
from gitpolytree.sets.stored import Json

# The completion file that goes to each place in the user's data folder.
_COMPLETION_FILES = {
    "bash-completion/completions/git-poly": "git-poly.bash",
    "zsh/site-functions/_git-poly": "_git-poly",
    "fish/vendor_completions.d/git-poly.fish": "git-poly.fish",
    "fish/vendor_conf.d/git-poly.fish": "git-poly.fish",
}


class Shell(StrEnum):
    BASH = "bash"
    ZSH = "zsh"
    FISH = "fish"


class SetupRequest(NamedTuple):
    """With none of the first three, the links are made."""

    shell: Shell | None = None
    template: str | None = None
    uninstall: bool = False
    dry_run: bool = False


class SetupResult(NamedTuple):
    files: list[str]  # those that were made or removed
    script: str | None = None  # the shell function


def run(ctx: Context, request: SetupRequest) -> SetupResult:
    asked = [each for each in (request.shell, request.template, request.uninstall) if each]
    if len(asked) > 1:
        message = "--shell, --template and --uninstall cannot be used together"
        raise UsageError(message, "give one of them at a time")

    if request.shell:
        return SetupResult([], _shell_function(request.shell))
    if request.template:
        return SetupResult([_copy_template(request.template, dry_run=request.dry_run)])
    if request.uninstall:
        return SetupResult(_uninstall(dry_run=request.dry_run))
    return SetupResult(_install(dry_run=request.dry_run))


def data_folder() -> str:
    return xdg("DATA", ".local/share")


def _list_of_links() -> str:
    """The file that names the links we made. Pipx makes the same ones, and those are not ours."""
    return join(data_folder(), "git-poly", "links")


def _links_made() -> list[str]:
    return [place for place in files.read_text(_list_of_links()).split("\0") if place]


def _install(*, dry_run: bool) -> list[str]:
    """Returns the new links. What an installer or the user has put in their place stays."""
    targets = {}
    for name, page in manual_pages().items():
        targets[join(data_folder(), "man/man1", name)] = page
    for place, name in _COMPLETION_FILES.items():
        targets[join(data_folder(), place)] = shell_file(name)

    missing = [place for place in targets if not os.path.exists(place)]
    if dry_run or not missing:
        return missing

    files.write(_list_of_links(), "\0".join(dict.fromkeys([*_links_made(), *missing])))
    for place in missing:
        os.makedirs(dirname(place), exist_ok=True)
        files.discard(place)  # a link to where the package used to be
        os.symlink(targets[place], place)
    return missing


def _uninstall(*, dry_run: bool) -> list[str]:
    links = [place for place in _links_made() if os.path.islink(place)]
    if not dry_run:
        for path in (*links, _list_of_links()):
            files.discard(path)
            _remove_empty_folders(dirname(path))
    return links


def _remove_empty_folders(deepest: str) -> None:
    for folder in files.ancestors(deepest):
        is_below_data = files.is_within(dirname(folder), data_folder())
        if not is_below_data or not files.is_folder(folder) or files.names_in(folder):
            return
        os.rmdir(folder)


def _shell_function(shell: Shell) -> str:
    """The `poly` function, followed by the line that gives it completion."""
    if shell is Shell.FISH:
        return files.read_text(shell_file("poly.fish")) + "complete -c poly -w git-poly"

    function = files.read_text(shell_file("poly.sh"))
    if shell is Shell.ZSH:
        is_loaded = "(( $+functions[compdef] && $+functions[_git-poly] ))"
        return f"{function}{is_loaded} && compdef _git-poly poly; true"
    completion = shlex.quote(shell_file("git-poly.bash"))
    return f"{function}source {completion}\ncomplete -F __git_poly_direct poly"


def _copy_template(name: str, *, dry_run: bool) -> str:
    if "/" in name or name.startswith("."):
        raise UsageError(f"'{name}' cannot name a template", "use a plain word")
    target = join(template_folder(name), "Containerfile")
    if os.path.lexists(target):
        message = f"{files.shorten(target)} exists already"
        raise RefusedError(message, "edit it, or choose another name")
    if not dry_run:
        files.write(target, files.read_text(join(DEFAULT_TEMPLATE, "Containerfile")))
    return target


def as_json(result: SetupResult) -> Json:
    return {"script": result.script} if result.script else {"files": result.files}
