"""Write repos, found on disk or in polytree's config, to git config."""

import os
import shlex
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from gitpolytree import files, text
from gitpolytree.config import repos
from gitpolytree.config.settings import expand_path, xdg
from gitpolytree.errors import NotFoundError, UsageError
from gitpolytree.git import config as git_config
from gitpolytree.git import layout
from gitpolytree.model import Repo
from gitpolytree.ops.context import Context
from gitpolytree.provision.rebuildable import DEPENDENCY_FOLDERS

_DEPTH = 3


class Change(NamedTuple):
    key: str
    value: str
    repeats: bool = False


def _scan(ctx: Context, folder: str, depth: int) -> Iterator[Repo]:
    if layout.git_dir(folder):
        clone = layout.clone_of(folder)
        yield Repo(layout.repo_name(clone), clone)
    elif depth and folder != ctx.store.root:
        for name in files.names_in(folder):
            path = os.path.join(folder, name)
            if (
                name[0] != "."
                and name not in DEPENDENCY_FOLDERS
                and os.path.isdir(path)
                and os.access(path, os.R_OK | os.X_OK)
            ):
                yield from _scan(ctx, path, depth - 1)


def _additions(ctx: Context, found: Sequence[Repo]) -> Iterator[Change]:
    known = repos.configured(ctx.config)
    clones = {
        layout.clone_of(repo.path) if layout.git_dir(repo.path) else repo.path for repo in known
    }
    names = {repo.name.casefold() for repo in known}
    for repo in found:
        clone = layout.clone_of(repo.path) if layout.git_dir(repo.path) else repo.path
        if clone in clones:
            continue
        name = repo.name.lstrip(".-") or "repo"
        if name.casefold() in names:
            name = f"{text.slug(os.path.basename(os.path.dirname(repo.path)))}-{name}"
        while name.casefold() in names:
            name += "-2"
        clones.add(clone)
        names.add(name.casefold())
        plain = name == layout.repo_name(repo.path)
        yield Change("poly.repo" if plain else f"poly.repo.{name}.path", repo.path, plain)


def from_folders(ctx: Context, folders: Sequence[str]) -> list[Change]:
    found: list[Repo] = []
    for typed in folders or ["."]:
        folder = os.path.realpath(expand_path(typed, ctx.cwd))
        if not os.path.isdir(folder):
            raise NotFoundError(
                f"there is no folder {typed}", "name the folder that holds your clones"
            )
        below = repos.nearby(folder) if layout.git_dir(folder) else [*_scan(ctx, folder, _DEPTH)]
        found += below or repos.nearby(folder)
    if not found:
        raise NotFoundError(
            f"no repo within {_DEPTH} levels of {text.listing(folders) or 'this folder'}",
            "name the folder that holds your clones",
        )
    return list(_additions(ctx, found))


def from_polytree(ctx: Context) -> list[Change]:
    import tomllib

    path = os.path.join(xdg("CONFIG", ".config"), "polytree", "config.toml")
    if not os.path.isfile(path):
        raise NotFoundError(f"there is no {files.shorten(path)}", "use `git poly init DIR` instead")
    try:
        with open(path, encoding="utf-8-sig") as file:
            changes = list(_translate(ctx, tomllib.loads(file.read()), os.path.dirname(path)))
    except (ValueError, TypeError, AttributeError, KeyError) as error:
        cause = f"a repo has no {error}" if isinstance(error, KeyError) else error
        raise UsageError(
            f"cannot read {files.shorten(path)}: {cause}", "mend it; nothing was written"
        ) from None
    have = {(s.name.lower(), s.value) for s in ctx.config.settings}
    return [change for change in changes if (change.key.lower(), change.value) not in have]


def _translate(ctx: Context, data: dict[str, Any], folder: str) -> Iterator[Change]:
    def words(value: str | list[str]) -> str:
        return value.strip() if isinstance(value, str) else shlex.join(value)

    if "root" in data:
        yield Change("poly.root", expand_path(data["root"].strip(), folder))
    yield from (
        Change(f"poly.{key}", data[key].strip()) for key in ("agent", "base") if data.get(key)
    )
    if "subshell" in data:
        if not isinstance(data["subshell"], bool):
            raise ValueError("subshell is not true or false")
        yield Change("poly.subshell", str(data["subshell"]).lower())
    if data.get("backend", "").strip().lower() == "orca":
        yield Change("poly.terminal", "orca")
    paths = [expand_path(entry["path"].strip(), folder) for entry in data.get("repos", ())]
    listed = [
        Repo(e.get("name", "").strip() or layout.repo_name(p), p)
        for e, p in zip(data.get("repos", ()), paths, strict=True)
    ]
    yield from _additions(ctx, listed)
    for entry, repo in zip(data.get("repos", ()), listed, strict=True):
        if not layout.git_dir(repo.path):
            ctx.events.warn(f"{repo.name}: {files.shorten(repo.path)} is not a git repository")
        if entry.get("base"):
            yield Change(f"poly.repo.{repo.name}.base", entry["base"].strip())
        if entry.get("host"):
            yield Change("poly.host", repo.name)
    for name, agent in data.get("agents", {}).items():
        prefix = f"poly.agent.{name}"
        yield from (
            Change(f"{prefix}.{key}", words(agent[key]))
            for key in ("cmd", "attach")
            if key in agent
        )
        yield from (
            Change(f"{prefix}.env", f"{k}={v}", True) for k, v in agent.get("env", {}).items()
        )
        for file, flags in agent.get("attach_if_exists", {}).items():
            yield Change(f"{prefix}.attachIfExists", f"{shlex.quote(file)} {words(flags)}", True)


def write(ctx: Context, changes: Sequence[Change], file: str | None) -> None:
    scope = ["--file", expand_path(file, ctx.cwd)] if file else ["--global"]
    for change in changes:
        git_config.write("/", scope, *change)
