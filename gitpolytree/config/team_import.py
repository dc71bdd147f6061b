"""Reading a team's file. It is someone else's text, so all of it is checked before any is used."""

import os
import re
from typing import NamedTuple

from gitpolytree import files, text
from gitpolytree.config import keys, repos, sharing
from gitpolytree.config.changes import ConfigChange
from gitpolytree.config.repos import Repo
from gitpolytree.config.settings import Config, Setting
from gitpolytree.errors import RefusedError, UsageError
from gitpolytree.git import config as git_config
from gitpolytree.git import layout
from gitpolytree.git.config import ConfigEntry

_FIX_THE_FILE = "fix that in the file, or ask whoever wrote it"
_REPO_PATH = re.compile(r"poly\.repo(?:\.(.+)\.path)?", re.S)


class MissingRepo(NamedTuple):
    name: str
    url: str
    path: str


class TeamSetup(NamedTuple):
    changes: list[ConfigChange]
    missing: list[MissingRepo]
    warnings: list[str]


def read(file: str, folder: str, mine: Config, target: Config) -> TeamSetup:
    """`folder` is to hold the clones. `target` is the config that is to be written to."""
    entries = git_config.read_file(file)
    imported = TeamSetup([], [], [])
    if foreign := [entry.key for entry in entries if not entry.key.startswith("poly.")]:
        names = text.listing(dict.fromkeys(foreign))
        imported.warnings.append(f"only poly.* keys are taken, and not {names}")

    # Paths are read apart, since Config would expand them and start them at the file's folder.
    others = [entry for entry in entries if not _REPO_PATH.fullmatch(entry.key)]
    theirs = Config(folder, entries=others)
    imported.warnings.extend(theirs.warnings)
    places = _places(entries, theirs, folder)
    if not places and not theirs.settings:
        hint = "a teammate makes such a file with: git poly config --export > FILE"
        raise UsageError(f"{files.shorten(file)} has no poly.* keys", hint)

    for name, path in places.items():
        _add_repo(imported, Repo(name, path), theirs, mine, target)
    for setting in theirs.settings:
        _add_setting(imported, setting, mine)
    return imported


def _places(entries: list[ConfigEntry], theirs: Config, folder: str) -> dict[str, str]:
    """Where each repo's clone belongs, by name and in the file's order."""
    relative: dict[str, str] = {}
    for entry in entries:
        if match := _REPO_PATH.fullmatch(entry.key):
            path = (entry.value or "").rstrip("/")
            relative[match[1] or layout.repo_name(path)] = path
    for name in theirs.subjects("repo"):
        relative.setdefault(name, name)

    places: dict[str, str] = {}
    for name, path in relative.items():
        place = os.path.join(folder, path)
        is_plain = all(part and repos.is_member_name(part) for part in path.split("/"))
        if not name or not repos.is_member_name(name):
            raise RefusedError(f"{name!r} cannot be a repo's name", _FIX_THE_FILE)
        if not is_plain or path.startswith(("~", "$")) or not files.stays_within(place, folder):
            message = f"{name}: {path!r} is not a plain path inside {files.shorten(folder)}"
            raise RefusedError(message, _FIX_THE_FILE)
        for other_name, other in places.items():
            if name.casefold() == other_name.casefold() or _overlap(place, other):
                raise RefusedError(f"{other_name} and {name} would share a folder", _FIX_THE_FILE)
        places[name] = place
    return places


def _overlap(one: str, other: str) -> bool:
    one, other = one.casefold(), other.casefold()
    return files.is_within(one, other) or files.is_within(other, one)


def _add_repo(
    imported: TeamSetup, repo: Repo, theirs: Config, mine: Config, target: Config
) -> None:
    url = theirs.given("url", "repo", repo.name)
    if url and (problem := sharing.url_problem(url)):
        raise RefusedError(f"{repo.name}: the URL {url!r} {problem}", _FIX_THE_FILE)

    configured = [*repos.configured(mine), *repos.configured(target)]
    repo = next((each for each in configured if each.name.casefold() == repo.name.casefold()), repo)
    for other in configured:
        if other.path == repo.path and other.name != repo.name:
            raise RefusedError(
                f"{repo.name}: you have {files.shorten(repo.path)} under the name '{other.name}'",
                "use the same name for it in a copy of the file",
            )

    if layout.git_dir(repo.path):
        _check_is_same_repo(imported, repo, url)
    elif not url:
        imported.warnings.append(f"{repo.name}: the file has no URL for it, so it is not cloned")
        return
    elif os.path.lexists(repo.path) and (not files.is_folder(repo.path) or os.listdir(repo.path)):
        message = f"{repo.name}: {files.shorten(repo.path)} is in the way, and is not a repo"
        raise RefusedError(message, "move it away, or name another folder")
    else:
        imported.missing.append(MissingRepo(repo.name, url, repo.path))

    if repo in repos.configured(target):
        return
    if repo.name == layout.repo_name(repo.path):
        imported.changes.append(ConfigChange("poly.repo", repo.path, repeats=True))
    else:
        imported.changes.append(ConfigChange(f"poly.repo.{repo.name}.path", repo.path))


def _check_is_same_repo(imported: TeamSetup, repo: Repo, url: str | None) -> None:
    """It may well be the user's fork, so another URL is no reason to refuse."""
    own = Config(repo.path, repo.name)
    urls = [own.git[f"remote.{name}.url"] for name in own.remotes]
    if url and not any(sharing.same_repo(url, each) for each in urls):
        imported.warnings.append(
            f"{repo.name}: using {files.shorten(repo.path)}, although none of its remotes is {url}"
        )


def _add_setting(imported: TeamSetup, setting: Setting, mine: Config) -> None:
    key = setting.key
    if key.name in ("base", "image", "allowHost") and setting.value.startswith("-"):
        raise RefusedError(f"{setting.name} begins with a dash", _FIX_THE_FILE)

    if key.name == "url" and not setting.value:
        return

    reason = sharing.why_not_shared(setting)
    if key.name == "url" and not setting.subject:
        reason = "a URL belongs to one repo"
    if _is_more_open(setting, mine):
        reason = "your own setting is stricter"
    if reason:
        imported.warnings.append(f"{setting.name} is not taken, because {reason}")
        return

    if not key.repeats:  # as in git, the last value counts
        imported.changes[:] = [each for each in imported.changes if each.key != setting.name]
    imported.changes.append(ConfigChange(setting.name, setting.value, repeats=key.repeats))


def _is_more_open(setting: Setting, mine: Config) -> bool:
    """A file may tighten the user's sandbox, but never loosen it."""
    key = setting.key
    if key.choices not in (tuple(keys.Sandbox), tuple(keys.Network)):
        return False
    own = mine.given(key.name, setting.section, setting.subject) or mine.get(key.name)
    return key.choices.index(setting.value) < key.choices.index(own)
