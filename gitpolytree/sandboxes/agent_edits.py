"""How an agent's settings are changed on their way into a sandbox.

The user's own MCP servers are left out, because their entries hold the secrets of other services.
"""

import json
import os
from os.path import dirname, join
from typing import NamedTuple

from gitpolytree import files
from gitpolytree.sandboxes import formats
from gitpolytree.sandboxes.formats import Table
from gitpolytree.sets.model import Record


class Versions(NamedTuple):
    """One settings file, as it is on each side."""

    record: Record
    users_path: str
    users: str
    inside_path: str
    inside: str  # the agent may have written it


# The rest of ~/.claude.json is the history of other projects, and MCP servers.
_CLAUDE_KEYS = (
    "oauthAccount",
    "primaryApiKey",
    "customApiKeyResponses",
    "userID",
    "hasCompletedOnboarding",
    "lastOnboardingVersion",
    "lastReleaseNotesSeen",
    "bypassPermissionsModeAccepted",
    "hasAcknowledgedCostThreshold",
    "autoUpdates",
    "editorMode",
    "preferredNotifChannel",
    "theme",
    "verbose",
)
_CLAUDE_PROJECT_KEYS = (
    "hasTrustDialogAccepted",
    "hasCompletedProjectOnboarding",
    "hasClaudeMdExternalIncludesApproved",
    "hasClaudeMdExternalIncludesWarningShown",
    "allowedTools",
    "enabledMcpjsonServers",
    "disabledMcpjsonServers",
)
# Apart from the servers, these name places that a sandbox does not have.
_CODEX_LEFT_OUT = ("mcp_servers", "cli_auth_credentials_store", "log_dir", "sqlite_home")


def claude_state(file: Versions) -> str:
    users = formats.from_json(file.users) or {}
    merged = (formats.from_json(file.inside) or {}) | formats.only(users, _CLAUDE_KEYS)
    # Claude notes each introduction that it has shown under a key of its own.
    merged |= {key: value for key, value in users.items() if key.startswith("hasSeen")}

    projects = formats.child(merged, "projects")
    for folder, entry in _projects_of_the_set(file.record, users).items():
        trust = formats.only(entry, _CLAUDE_PROJECT_KEYS)
        given = {key: value for key, value in trust.items() if value}
        projects[folder] = formats.child(projects, folder) | given
    if projects:
        merged["projects"] = projects
    return json.dumps(merged)


def claude_settings(file: Versions) -> str:
    """A rule for a path below ~ also has to hold for the user's real home."""
    settings = formats.from_json(file.users)
    if not settings:
        return file.users
    permissions = formats.child(settings, "permissions")
    for kind in ("deny", "ask", "allow"):
        rules = permissions.get(kind)
        if isinstance(rules, list):
            at_home = [rule for rule in rules if str(rule).startswith(("Read(~/", "Edit(~/"))]
            rules += [rule.replace("~", "/" + os.path.expanduser("~"), 1) for rule in at_home]
    return json.dumps(settings, indent=2)


def codex_config(file: Versions) -> str:
    """What was trusted inside stays trusted, so that Codex does not ask at each entry."""
    users = formats.from_toml(file.users)
    if users is None:
        return file.users
    inside = formats.from_toml(file.inside) or {}
    config = formats.without(users, _CODEX_LEFT_OUT)
    config["projects"] = formats.child(inside, "projects")
    config["projects"] |= _projects_of_the_set(file.record, users)

    # Each hook that was reviewed is known by the path of its file.
    reviewed = formats.child(formats.child(inside, "hooks"), "state")
    for key, value in formats.child(formats.child(users, "hooks"), "state").items():
        reviewed[key.replace(dirname(file.users_path), dirname(file.inside_path), 1)] = value
    if reviewed:
        config["hooks"] = formats.child(users, "hooks") | {"state": reviewed}
    return formats.to_toml(config)


def codex_variables(folder: str) -> list[str]:
    """The variables from which the user's model providers take their keys."""
    config = formats.from_toml(files.read_text(join(folder, "config.toml"))) or {}
    providers = formats.child(config, "model_providers")
    names = []
    for name in providers:
        provider = formats.child(providers, name)
        names += [provider.get("env_key"), *formats.child(provider, "env_http_headers").values()]
    return [name for name in names if isinstance(name, str)]


def json_without_servers(file: Versions) -> str:
    settings = formats.from_json(file.users)
    if settings is None:
        return file.users
    return json.dumps(formats.without(settings, ("mcpServers", "mcp")), indent=2)


def _projects_of_the_set(record: Record, settings: Table) -> dict[str, Table]:
    """The entries of `projects` that are about the members, or the folders above them.

    Outside, an agent looks a worktree up under its clone. Inside, nothing leads to the clone.
    """
    projects = formats.child(settings, "projects")
    found = {}
    for member in record.members:
        for folder in files.ancestors(member.path):
            if entry := formats.child(projects, folder):
                found[folder] = entry
        if entry := formats.child(projects, member.clone):
            found[member.path] = found.get(member.path, {}) | entry
    return found
