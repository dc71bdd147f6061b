"""Mistakes in the setup keys, which are best found before anything is made."""

from gitpolytree.config.settings import Config
from gitpolytree.errors import UsageError
from gitpolytree.provision import env_values
from gitpolytree.provision.file_choice import leads_outside


def check_settings(config: Config) -> None:
    for key in ("copy", "symlink"):
        for pattern in config.all(key):
            if leads_outside(pattern):
                raise UsageError(
                    f"poly.{key} is '{pattern}', which leads outside the repo",
                    "write a gitignore pattern, or fetch outside files in a postCreate hook",
                )
    env_values.templates(config)
