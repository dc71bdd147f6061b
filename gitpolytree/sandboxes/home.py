"""A sandbox's own HOME, with the user's git identity and copies of the agent's login."""

import json
import os
from collections.abc import Mapping
from typing import Any

from gitpolytree import files
from gitpolytree.config.settings import Config
from gitpolytree.sandboxes import confined, private_git

# Of these files, only the keys named are copied. ~/.claude.json also holds the history of other
# projects and the secrets of MCP servers.
_LOGIN_KEYS = {
    ".claude.json": (
        "oauthAccount",
        "primaryApiKey",
        "customApiKeyResponses",
        "hasCompletedOnboarding",
        "theme",
        "userID",
    )
}


def prepare(home: str, config: Config, logins: Mapping[str, str]) -> None:
    """`logins` gives the user's file for each name below HOME. Whatever else is there stays."""
    os.makedirs(home, 0o700, exist_ok=True)
    confined.write(home, ".config/git/config", _identity(config))
    for name, source in logins.items():
        content = files.read_text(source)
        if not content:
            continue
        if name in _LOGIN_KEYS:
            content = _with_login_keys(confined.read(home, name), content, _LOGIN_KEYS[name])
        confined.write(home, name, content)


def _identity(config: Config) -> str:
    lines = ["[user]"]
    for name in ("name", "email"):
        if value := config.git.get(f"user.{name}"):
            lines.append(f"\t{name} = {private_git.config_value(value)}")
    return "\n".join(lines) + "\n"


def _with_login_keys(sandbox_json: str, users_json: str, keys: tuple[str, ...]) -> str:
    merged = _as_object(sandbox_json)
    for key, value in _as_object(users_json).items():
        if key in keys:
            merged[key] = value
    return json.dumps(merged)


def _as_object(content: str) -> dict[str, Any]:
    try:
        data = json.loads(content)
    except (ValueError, RecursionError):
        return {}
    return data if isinstance(data, dict) else {}
