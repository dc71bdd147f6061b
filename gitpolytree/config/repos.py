"""Which repos there are, and which of them a word on the command line means."""

import os
from collections.abc import Iterable, Sequence
from os.path import dirname, join, realpath

from gitpolytree import files
from gitpolytree.config.settings import Config, expand_path, is_path_like
from gitpolytree.errors import NotFoundError, UsageError, suggest
from gitpolytree.git import layout
from gitpolytree.model import Repo


def configured(config: Config) -> list[Repo]:
    """The repos in git config, in order and as written: `checked` says if one is real."""
    by_path: dict[str, Repo] = {}
    for setting in config.settings:
        if setting.name == "poly.repo" and not setting.value:
            by_path.clear()
        elif setting.name == "poly.repo":
            by_path.setdefault(setting.value, Repo(layout.repo_name(setting.value), setting.value))
        elif setting.key.name == "path" and setting.value == config.given(
            "path", "repo", setting.subject
        ):
            by_path[setting.value] = Repo(setting.subject, setting.value)
    return list(by_path.values())


def under(folder: str) -> list[Repo]:
    """The clones of the repos directly under a folder."""
    paths = (join(folder, name) for name in files.names_in(folder) if not name.startswith("."))
    clones = (layout.clone_of(path) for path in paths if _readable_repo(path))
    return [Repo(layout.repo_name(clone), clone) for clone in dict.fromkeys(clones)]


def _readable_repo(path: str) -> bool:
    return os.access(path, os.X_OK) and layout.git_dir(path) is not None


def _standing_in(cwd: str) -> list[Repo]:
    top = layout.enclosing(cwd)
    return [Repo(layout.repo_name(clone := layout.clone_of(top)), clone)] if top else []


def nearby(cwd: str) -> list[Repo]:
    """With nothing configured: the repos under this folder, or else the one it is in."""
    here = _standing_in(cwd)
    # A repo's submodules are part of it, not repos to branch beside it.
    below = [r for r in under(cwd) if not (here and "/modules/" in layout.common_dir(r.path))]
    return below or here


def known(config: Config) -> list[Repo]:
    return configured(config) or nearby(config.cwd)


def checked(repo: Repo) -> Repo:
    if not layout.git_dir(repo.path):
        problem = "is not a git repository" if os.path.isdir(repo.path) else "does not exist"
        raise NotFoundError(
            f"{repo.name}: {files.shorten(repo.path)} {problem}",
            "mend its path; `git poly config` shows where it is set",
        )
    if repo.name.startswith((".", "-")) or "/" in repo.name or not repo.name.isprintable():
        raise UsageError(
            f"'{repo.name}' cannot name a member's folder",
            f"choose a name: git config --global poly.repo.NAME.path {repo.path}",
        )
    return Repo(repo.name, layout.clone_of(repo.path))


def default_selection(config: Config) -> list[Repo]:
    group = config.get("group")
    repos = select(config, f"@{group.removeprefix('@')}") if group else known(config)
    if not repos:
        raise UsageError(
            "no repos are configured, and there is none in or under this folder",
            "run `git poly init DIR` on the folder that holds your clones, "
            "or name some with -r PATH",
        )
    return [checked(repo) for repo in repos]


def select(config: Config, word: str, beside: Iterable[str] = ()) -> list[Repo]:
    """The repos that a name, a path or an @group means. `beside` are clones with siblings."""
    if not word.startswith("@"):
        return [checked(_one(config, word, beside))]
    entries = config.all("repo", "group", word[1:])
    if not entries:
        groups = [f"@{name}" for name in config.subjects("group")]
        define = f"define it: git config --global --add poly.group.{word[1:]}.repo REPO"
        raise NotFoundError(f"no group named '{word}'", suggest(word, groups, define))
    return [checked(_one(config, entry, beside)) for entry in entries]


def _one(config: Config, word: str, beside: Iterable[str]) -> Repo:
    repos = configured(config)
    if not is_path_like(word):
        if not repos:
            here = _standing_in(config.cwd)
            parents = dict.fromkeys(map(dirname, [*beside, *(repo.path for repo in here)]))
            repos = [*under(config.cwd), *here, *(r for p in parents for r in under(p))]
        name = word.rstrip("/").removesuffix(".git")
        for fold in (str, str.casefold):
            if matches := [repo for repo in repos if fold(repo.name) == fold(name)]:
                require_distinct(matches if configured(config) else matches[:1])
                return matches[0]
    path = expand_path(word, config.cwd)
    if not word or not layout.git_dir(path):
        hint = suggest(word, [repo.name for repo in repos], "give a repo's name or its path")
        raise NotFoundError(f"no repo named '{word}'", hint)
    clone = layout.clone_of(path)
    same = (repo for repo in repos if realpath(repo.path) in (clone, realpath(path)))
    return next(same, Repo(layout.repo_name(clone), clone))


def require_distinct(repos: Sequence[Repo]) -> None:
    """Two repos cannot share a folder in a set, nor one repo have the branch twice."""
    by_name: dict[str, Repo] = {}
    by_path: dict[str, Repo] = {}
    for repo in repos:
        twin = by_name.setdefault(repo.name.casefold(), repo)
        if twin.path != repo.path:
            raise UsageError(
                f"two repos are named '{repo.name}': {twin.path} and {repo.path}",
                f"give one another name: git config --global poly.repo.NAME.path {repo.path}",
            )
        twin = by_path.setdefault(repo.path, repo)
        if twin.name != repo.name:
            raise UsageError(
                f"'{twin.name}' and '{repo.name}' are the same repo, {repo.path}",
                "keep one of them; `git poly config` shows where each is set",
            )
