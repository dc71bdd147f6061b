"""Installing a library, and what it lacks, into our folder of a virtualenv."""

import os
from collections.abc import Sequence
from glob import escape, glob
from os.path import join

from gitpolytree import files, hashing
from gitpolytree.errors import PolyError
from gitpolytree.provision.wiring import python_manifests
from gitpolytree.provision.wiring.packages import Package, table
from gitpolytree.provision.wiring.virtualenvs import METADATA, MISSING, Virtualenv
from gitpolytree.provision.wiring.work import WiringRound


def _installer(work: WiringRound, virtualenv: Virtualenv) -> list[str] | None:
    """The tool that the virtualenv came with, because that is the one with the user's settings."""
    uv = ["uv", "pip", "install", "--python", virtualenv.python]
    if "\nuv = " in files.read_text(join(virtualenv.path, "pyvenv.cfg")):
        return uv
    if os.path.isdir(join(virtualenv.site_packages, "pip")):
        return [virtualenv.python, "-m", "pip", "install", "--disable-pip-version-check"]
    runner = work.runners[virtualenv.member.name]
    return uv if not runner.in_container and runner.find("uv") else None


def _can_be_built(library: Package) -> bool:
    top = python_manifests.pyproject(library.path)
    has_setup_py = os.path.exists(join(library.path, "setup.py"))
    return has_setup_py or bool(table(top, "build-system") or table(top, "tool", "setuptools"))


def install(work: WiringRound, virtualenv: Virtualenv, library: Package) -> None:
    """An edit to its code needs no new install, but one to its manifest does."""
    sources = [path for path in python_manifests.files_in(library.path) if os.path.isfile(path)]
    contents = [files.read_text(path) for path in sources]
    wanted = hashing.digest(library.path, virtualenv.site_packages, *contents)
    target, receipt = virtualenv.target(library.name), virtualenv.receipt(library.name)
    if os.path.isfile(receipt) and files.read_text(receipt) == wanted:
        return

    files.remove_tree(target)
    installer = _installer(work, virtualenv)
    sources_folder = _sources_folder(library)
    if sources_folder and not (installer and _can_be_built(library)):
        files.write(join(target, "sources.pth"), f"{sources_folder}\n")
    elif installer:
        argv = [*installer, "--no-deps", "--target", target, "--editable", library.path]
        _install_editable(work, virtualenv, library, argv)
    else:
        raise PolyError("that takes uv, or pip in the virtualenv")
    _finish(virtualenv, library.name, wanted)


def _finish(virtualenv: Virtualenv, name: str, receipt: str) -> None:
    """Poetry and pip would uninstall what they found on sys.path, so the metadata moves off it."""
    target = virtualenv.target(name)
    # The install has just run the library's code, which may have left a link on the way.
    metadata = join(target, METADATA)
    if not files.is_folder(virtualenv.path) or not files.stays_within(metadata, virtualenv.path):
        raise PolyError(f"{files.shorten(metadata)} leads out of the virtualenv")
    os.makedirs(metadata, exist_ok=True)
    for entry in files.names_in(target):
        if entry.endswith(".dist-info"):
            os.rename(join(target, entry), join(metadata, entry))
    files.write(virtualenv.receipt(name), receipt)


def _sources_folder(library: Package) -> str | None:
    """The folder that holds a module with the library's name."""
    module = library.name.replace("-", "_")
    for folder in (join(library.path, "src"), library.path):
        if {module, f"{module}.py"} & set(files.names_in(folder)):
            return folder
    return None


def _install_editable(
    work: WiringRound, virtualenv: Virtualenv, library: Package, argv: list[str]
) -> None:
    """setuptools leaves an .egg-info in the library, which nothing needs and git would list."""

    def egg_infos() -> set[str]:
        top = escape(library.path)
        found = [*glob(f"{top}/*.egg-info"), *glob(f"{top}/*/*.egg-info")]
        return {path for path in found if files.stays_within(path, library.path)}

    before = egg_infos()
    try:
        work.run(virtualenv.member, f"wiring {library.name}", argv, virtualenv.member.path)
    finally:
        for path in egg_infos() - before:
            files.remove_tree(path)


def install_missing(
    work: WiringRound, virtualenv: Virtualenv, requirements: Sequence[str], dependent: Package
) -> None:
    """For a dependency that a library has gained since the release that the dependent locks."""
    target, receipt = virtualenv.target(MISSING), virtualenv.receipt(MISSING)
    wanted = "\n".join(requirements)
    if os.path.isfile(receipt) and files.read_text(receipt) == wanted:
        return
    files.remove_tree(target)
    if not requirements:
        return

    member = virtualenv.member
    try:
        installer = _installer(work, virtualenv)
        if not installer:
            raise PolyError("that takes uv, or pip in the virtualenv")
        argv = [*installer, "--target", target, *requirements]
        work.run(member, "installing what its libraries need", argv, dependent.path)
        _finish(virtualenv, MISSING, wanted)
    except PolyError as error:
        lacking = f"{dependent.shown} lacks {', '.join(requirements)}, which its libraries need"
        work.failed(member, lacking, error)
