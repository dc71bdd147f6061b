"""The configuration in force, with where each value came from."""

from typing import NamedTuple

from gitpolytree.config import keys, repos
from gitpolytree.config.settings import Config, Setting
from gitpolytree.git import layout
from gitpolytree.ops.context import Context


class Value(NamedTuple):
    key: str
    value: str
    origin: str  # a file, `command line`, `default` or `found nearby`


def _in_force(config: Config) -> list[Setting]:
    by_name: dict[str, list[Setting]] = {}
    for setting in config.settings:
        earlier = by_name.get(setting.name, []) if setting.key.repeats and setting.value else []
        by_name[setting.name] = [*earlier, setting] if setting.value else []
    return [setting for settings in by_name.values() for setting in settings]


def resolved(ctx: Context) -> list[Value]:
    general = _in_force(ctx.config)
    values = [Value(s.name, s.value, s.file or "command line") for s in general]
    known = repos.known(ctx.config)
    if not repos.configured(ctx.config):
        values += [Value("poly.repo", repo.path, "found nearby") for repo in known]
    usable = [repo for repo in known if layout.git_dir(repo.path)]
    for repo, config in zip(usable, ctx.configs_of(usable), strict=True):
        own = (
            s
            for s in _in_force(config)
            if s.key in keys.PER_REPO and s not in general and s.subject in ("", repo.name)
        )
        values += [
            Value(f"poly.repo.{repo.name}.{s.key.name}", s.value, s.file or "command line")
            for s in own
        ]
    unset = (key for key in keys.SECTIONS[""] if key.default and not ctx.config.given(key.name))
    return values + [Value(f"poly.{key.name}", key.default or "", "default") for key in unset]
