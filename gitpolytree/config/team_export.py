"""The part of the configuration that means the same on a teammate's machine."""

import os
import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from gitpolytree import files
from gitpolytree.config import keys, repos, sharing
from gitpolytree.config.keys import Key
from gitpolytree.config.repos import Repo
from gitpolytree.config.settings import Config, Setting
from gitpolytree.errors import NotFoundError, PolyError
from gitpolytree.git import config as git_config

# Besides these and the recipes, the general keys are one person's taste, such as their editor.
_TEAM_KEYS = ("group", "host", "branchTemplate", "image", "allowHost")
_SECRET_NAME = re.compile(r"TOKEN|SECRET|PASSW|CREDENTIAL|(API|ACCESS|PRIVATE)_?KEY", re.I)
_PASSWORD_IN_URL = re.compile(r"://[^/\s:@]*:[^/\s@$][^/\s@]*@")


class Exported(NamedTuple):
    entries: list[tuple[str, str]]  # each is a key and a value
    warnings: list[str]


def export(config: Config, repo_configs: Mapping[Repo, Config]) -> Exported:
    if not repo_configs:
        hint = "run `git poly init DIR` on the folder that holds your clones"
        raise NotFoundError("there are no repos to export", hint)
    exported = Exported([], [])

    for name in _TEAM_KEYS:
        if key := keys.find("", name):
            _add(exported, "", key, _values(config, key))

    # What the clone that we stand in has in its own config must not come to count for every repo.
    shared = [each for each in config.settings if _is_seen_by_all(each, repo_configs.values())]
    common: dict[Key, list[str]] = {}
    for key in keys.PER_REPO:
        is_local = any(each.key is key and each not in shared for each in config.settings)
        common[key] = [] if is_local or key.name in ("url", "base") else _values(config, key)
        _add(exported, "", key, common[key])

    for repo, own in repo_configs.items():
        _add_repo(exported, repo, own, common)
    for group in config.subjects("group"):
        _add_group(exported, config, group, list(repo_configs))
    return exported


def _is_seen_by_all(setting: Setting, configs: Iterable[Config]) -> bool:
    return all(setting in config.settings for config in configs)


def _values(config: Config, key: Key) -> list[str]:
    """The values in force. An empty one clears those before it."""
    if key.repeats:
        return config.all(key.name)
    value = config.given(key.name)
    return [value] if value else []


def _add_repo(exported: Exported, repo: Repo, own: Config, common: Mapping[Key, list[str]]) -> None:
    # A repo with no URL is listed too, for a teammate who has a clone of it.
    exported.entries.append((f"poly.repo.{repo.name}.url", _url(exported, repo, own) or ""))

    for key, general in common.items():
        values = _values(own, key)
        if key.name == "url" or values == general:
            continue
        if key.name == "base" and (remote := own.remote()) and remote != "origin":
            values = [
                value.removeprefix(f"{remote}/") for value in values
            ]  # a new clone's is origin
        if not key.repeats:
            values = values or [""]
        elif values[: len(general)] == general:
            values = values[len(general) :]
        else:
            values = ["", *values]
        _add(exported, repo.name, key, values)


def _url(exported: Exported, repo: Repo, own: Config) -> str | None:
    url = own.given("url", "repo", repo.name) or own.git.get(f"remote.{own.remote()}.url")
    if not url:
        exported.warnings.append(f"{repo.name}: it has no remote, so a teammate cannot clone it")
        return None
    if "://" not in url and "@" not in url:  # it may be a short form that only this user has
        url = git_config.expand_url(repo.path, url)
    url = sharing.without_credentials(url)

    fix = f"git config --global poly.repo.{repo.name}.url URL"
    if sharing.is_on_disk(url):
        if not url.startswith("file://"):
            url = os.path.normpath(os.path.join(repo.path, url))
        exported.warnings.append(
            f"{repo.name}: its remote is a folder, which a teammate may not have; "
            f"to give another: {fix}"
        )
    if problem := sharing.url_problem(url):
        exported.warnings.append(f"{repo.name}: left out its URL, which {problem}; give one: {fix}")
        return None
    return url


def _add(exported: Exported, repo_name: str, key: Key, values: list[str]) -> None:
    for value in values:
        setting = Setting("repo" if repo_name else "", repo_name, key, value, None)
        if sharing.why_not_shared(setting):
            continue
        if reason := _why_private(setting):
            exported.warnings.append(f"left out a value of {setting.name}, because {reason}")
        else:
            exported.entries.append((setting.name, value))


def _why_private(setting: Setting) -> str | None:
    home = os.path.expanduser("~")
    if home != "/" and re.search(rf"{re.escape(home)}(?![\w.-])", setting.value):
        return "it has a path in your home folder"
    if _PASSWORD_IN_URL.search(setting.value):
        return "it has a password in a URL"
    name, _, value = setting.value.partition("=")
    if setting.key.name == "env" and value and _SECRET_NAME.search(name):
        return f"{name} may be a secret"
    return None


def _add_group(exported: Exported, config: Config, group: str, known: list[Repo]) -> None:
    """A repo that the group gives by its path is given by its name."""
    names = {repo.path: repo.name for repo in known}
    for entry in config.all("repo", "group", group):
        try:
            name = names.get(repos.select(config, entry)[0].path)
        except PolyError:
            name = None
        if name:
            exported.entries.append((f"poly.group.{group}.repo", name))
        else:
            shown = files.shorten(entry)
            exported.warnings.append(f"left {shown} out of @{group}, as it is not a known repo")
