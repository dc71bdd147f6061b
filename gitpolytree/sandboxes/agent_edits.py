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
_CLAUDE_LOCAL_KEYS = (
    "model",
    "outputStyle",
    "enableAllProjectMcpServers",
    "enabledMcpjsonServers",
    "disabledMcpjsonServers",
)
_RULE_KINDS = ("deny", "ask", "allow")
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
    return json.dumps(merged) if merged else ""


def claude_settings(file: Versions) -> str:
    """Outside, Claude also reads the clone's local settings, to which nothing leads inside."""
    settings = formats.from_json(file.users or "{}")
    if settings is None:
        return file.users
    permissions = formats.child(settings, "permissions")

    for member in file.record.members:
        path = join(member.clone, ".claude/settings.local.json")
        local = formats.from_json(files.read_text(path)) or {}
        local_permissions = formats.child(local, "permissions")
        is_host = member.name == file.record.host
        if is_host:
            settings |= formats.only(local, _CLAUDE_LOCAL_KEYS)
            permissions |= formats.without(local_permissions, _RULE_KINDS)
        # Any member can be made the host, so what each forbids holds in all of them.
        for kind in _RULE_KINDS if is_host else ("deny", "ask"):
            rules = [_anchored(rule, "/", member.path) for rule in _rules(local_permissions, kind)]
            permissions[kind] = _rules(permissions, kind) + rules

    # A rule for a path below ~ also has to hold for the user's real home.
    for kind in _RULE_KINDS:
        rules = _rules(permissions, kind)
        rules += [_anchored(rule, "~/", os.path.expanduser("~")) for rule in rules]
        permissions[kind] = list(dict.fromkeys(rules))
    if permissions := {key: value for key, value in permissions.items() if value != []}:
        settings["permissions"] = permissions
    return json.dumps(settings, indent=2) if settings else ""


def _rules(permissions: Table, kind: str) -> list[str]:
    rules = permissions.get(kind)
    return [rule for rule in rules if isinstance(rule, str)] if isinstance(rules, list) else []


def _anchored(rule: str, start: str, folder: str) -> str:
    """The rule with a path that begins with `start` made absolute, which takes two slashes."""
    tool, _, path = rule.partition("(")
    if tool in ("Read", "Edit") and path.startswith(start) and not path.startswith("//"):
        return f"{tool}(/{folder}/{path.removeprefix(start)}"
    return rule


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
