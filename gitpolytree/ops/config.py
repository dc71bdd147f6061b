"""The configuration in force, with where each value came from."""

from typing import NamedTuple

from gitpolytree.config import keys, repos, team_export
from gitpolytree.config.repos import Repo
from gitpolytree.config.settings import Config, Setting
from gitpolytree.git import config as git_config
from gitpolytree.git import layout
from gitpolytree.sets.context import Context
from gitpolytree.sets.stored import Json


class ValueInForce(NamedTuple):
    key: str
    value: str
    origin: str  # a file, `command line`, `default` or `found nearby`


def run(ctx: Context) -> list[ValueInForce]:
    """What is set here, then what only one repo's clone sees, then the defaults."""
    general = _in_force(ctx.config)
    found = [ValueInForce(each.name, each.value, _origin(each)) for each in general]

    known = repos.known(ctx.config)
    if not repos.configured(ctx.config):
        found += [ValueInForce("poly.repo", repo.path, "found nearby") for repo in known]

    usable = [repo for repo in known if layout.git_dir(repo.path)]
    for repo, config in zip(usable, ctx.configs_of(usable), strict=True):
        found += _only_in(repo, config, general)

    for key in keys.SECTIONS[""]:
        if key.default and not ctx.config.given(key.name):
            found.append(ValueInForce(f"poly.{key.name}", key.default, "default"))
    return found


def export(ctx: Context) -> str:
    """The set-up that a team can share, as the text of a git config file."""
    known = [repos.checked(repo) for repo in repos.known(ctx.config)]
    repos.require_distinct(known)
    exported = team_export.export(ctx.config, dict(zip(known, ctx.configs_of(known), strict=True)))
    for warning in exported.warnings:
        ctx.events.warn(warning)
    heading = "# To use this set-up: git poly init --from FILE DIR\n"
    return heading + git_config.as_text(exported.entries)


def _in_force(config: Config) -> list[Setting]:
    """Without those that a later value replaces, or that an empty one clears."""
    by_name: dict[str, list[Setting]] = {}
    for setting in config.settings:
        kept = by_name.setdefault(setting.name, [])
        if not setting.value or not setting.key.repeats:
            kept.clear()
        if setting.value:
            kept.append(setting)
    return [setting for kept in by_name.values() for setting in kept]


def _only_in(repo: Repo, config: Config, general: list[Setting]) -> list[ValueInForce]:
    found = []
    for setting in _in_force(config):
        applies = setting.key in keys.PER_REPO and setting.subject in ("", repo.name)
        if applies and setting not in general:
            key = f"poly.repo.{repo.name}.{setting.key.name}"
            found.append(ValueInForce(key, setting.value, _origin(setting)))
    return found


def _origin(setting: Setting) -> str:
    return setting.file or "command line"


def as_json(result: list[ValueInForce]) -> Json:
    rows = [{"key": each.key, "value": each.value, "origin": each.origin} for each in result]
    return {"config": rows}
