"""Reading what a Python project provides and needs, without running its code."""

import ast
import configparser
import tomllib
import warnings
from collections.abc import Iterable, Mapping
from contextlib import suppress
from glob import escape, glob
from os.path import basename, join

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from gitpolytree import files
from gitpolytree.provision.installers import PYTHON_MANIFESTS
from gitpolytree.provision.wiring.packages import Dependency, Manifest, Purpose, table, word, words


def files_in(folder: str) -> list[str]:
    """Every file that may say something about the project."""
    return [*(join(folder, name) for name in PYTHON_MANIFESTS), *_requirement_files(folder)]


def _requirement_files(folder: str) -> list[str]:
    found = glob(f"{escape(folder)}/requirements*.txt")
    return sorted([*found, *glob(f"{escape(folder)}/requirements/*.txt")])


def pyproject(folder: str) -> Mapping[str, object]:
    return tomllib.loads(files.read_plain_file(join(folder, "pyproject.toml")))


def read(folder: str) -> Manifest:
    """Raises ValueError if pyproject.toml is damaged."""
    top = pyproject(folder)
    parts = [_standard(top), _poetry(top), _setup_cfg(folder), _setup_py(folder)]
    dependencies = [dependency for part in parts for dependency in part.dependencies]
    for path in _requirement_files(folder):
        is_main = basename(path) == "requirements.txt"
        lines = [
            line.split(" #")[0].split(" --")[0] for line in files.read_plain_file(path).splitlines()
        ]
        purpose = Purpose.RUNNING if is_main else Purpose.DEVELOPMENT
        dependencies += _parsed((line.rstrip(" \\") for line in lines), purpose)
    return Manifest(
        name=next((canonicalize_name(part.name) for part in parts if part.name), ""),
        version=next((part.version for part in parts if part.version), ""),
        dependencies=tuple(dependencies),
    )


def _parsed(lines: Iterable[str], purpose: Purpose) -> list[Dependency]:
    found = []
    for line in lines:
        with suppress(InvalidRequirement):  # comments, options and paths
            requirement = Requirement(line.strip())
            wanted = requirement.url or str(requirement.specifier)
            found.append(Dependency(canonicalize_name(requirement.name), wanted, purpose))
    return found


def _standard(top: Mapping[str, object]) -> Manifest:
    project = table(top, "project")
    found = _parsed(words(project.get("dependencies")), Purpose.RUNNING)
    for extra in table(project, "optional-dependencies").values():
        found += _parsed(words(extra), Purpose.OPTIONAL)
    groups = table(top, "dependency-groups").values()
    for group in (*groups, table(top, "tool", "uv").get("dev-dependencies")):
        found += _parsed(words(group), Purpose.DEVELOPMENT)
    return Manifest(word(project.get("name")), word(project.get("version")), tuple(found))


def _poetry(top: Mapping[str, object]) -> Manifest:
    poetry = table(top, "tool", "poetry")
    sections = [
        (table(poetry, "dependencies"), Purpose.RUNNING),
        (table(poetry, "dev-dependencies"), Purpose.DEVELOPMENT),
    ]
    for group in table(poetry, "group").values():
        sections.append((table(group, "dependencies"), Purpose.DEVELOPMENT))

    found = []
    for section, purpose in sections:
        for name, value in section.items():
            wanted = word(value) or word(table(value).get("version"))
            found.append(Dependency(canonicalize_name(name), wanted, purpose))
    return Manifest(word(poetry.get("name")), word(poetry.get("version")), tuple(found))


def _setup_cfg(folder: str) -> Manifest:
    parser = configparser.ConfigParser(interpolation=None)
    with suppress(configparser.Error):
        parser.read_string(files.read_plain_file(join(folder, "setup.cfg")))
    required = parser.get("options", "install_requires", fallback="").splitlines()
    version = parser.get("metadata", "version", fallback="")
    return Manifest(
        name=parser.get("metadata", "name", fallback=""),
        version="" if ":" in version else version,  # such as `attr: module.VERSION`
        dependencies=tuple(_parsed(required, Purpose.RUNNING)),
    )


def _setup_py(folder: str) -> Manifest:
    """Only the arguments of `setup` that are plain values, or names that were given one."""
    try:
        with warnings.catch_warnings(action="ignore"):
            nodes = list(ast.walk(ast.parse(files.read_plain_file(join(folder, "setup.py")))))
    except (SyntaxError, ValueError):
        nodes = []

    assigned = {}
    given: dict[str | None, ast.expr] = {}
    for node in nodes:
        if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
            assigned[node.targets[0].id] = node.value
        elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith("setup"):
            given |= {keyword.arg: keyword.value for keyword in node.keywords}

    def value_of(argument: str) -> object:
        node = given.get(argument)
        if isinstance(node, ast.Name):
            node = assigned.get(node.id)
        try:
            return ast.literal_eval(node) if node else None
        except (ValueError, TypeError):
            return None

    required = _parsed(words(value_of("install_requires")), Purpose.RUNNING)
    return Manifest(word(value_of("name")), word(value_of("version")), tuple(required))
