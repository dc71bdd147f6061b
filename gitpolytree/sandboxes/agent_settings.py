"""Which of each agent's settings come along into a sandbox, by the agent's name."""

import glob
import os
from collections.abc import Callable, Mapping
from os.path import basename, join
from typing import NamedTuple

from gitpolytree import files
from gitpolytree.config.settings import xdg
from gitpolytree.sandboxes import agent_edits, confined
from gitpolytree.sandboxes.agent_edits import Versions
from gitpolytree.sets.model import Record


class Copy(NamedTuple):
    """A file for the sandbox's home."""

    content: str
    executable: bool = False
    is_login: bool = False  # the agent may renew it inside, and that one is then the valid one


class Keychain(NamedTuple):
    """How to tell that a login is in the system's key store, from where it cannot be copied."""

    file: str  # below HOME
    word: str  # which that file holds if the user has logged in
    token_file: str  # where the agent keeps the login when there is no key store
    token_word: str
    variables: tuple[str, ...]  # each of these does instead of a login
    advice: str


def _no_variables(folder: str) -> list[str]:
    return []


class Settings(NamedTuple):
    folder: str  # below HOME
    moved_by: str  # the variable that names another folder
    copied: tuple[str, ...]  # patterns for files and folders in it
    secrets: tuple[str, ...]  # below HOME: its logins, and where it keeps copies of them
    always: tuple[str, ...] = ()  # files that are made even if the user has none
    shown: tuple[str, ...] = ()  # too large to copy, so these are read where they are
    system: tuple[str, ...] = ()  # what an administrator has set
    variables: tuple[str, ...] = ()
    more_variables: Callable[[str], list[str]] = _no_variables
    keychain: Keychain | None = None

    def users_folder(self) -> str:
        if moved := os.environ.get(self.moved_by):
            return moved
        if self.folder.startswith(".config/"):
            return join(xdg("CONFIG", ".config"), basename(self.folder))
        return os.path.expanduser(f"~/{self.folder}")


_EXTENSIONS = ("*.md", "*.sh", "agents", "commands", "hooks", "rules", "skills")

BY_AGENT = {
    "claude": Settings(
        folder=".claude",
        moved_by="CLAUDE_CONFIG_DIR",
        always=("settings.json",),
        copied=("keybindings.json", "output-styles", *_EXTENSIONS),
        secrets=(
            ".claude/.credentials.json",
            ".claude.json",
            ".claude.json.backup",
            ".claude/backups",
        ),
        shown=("plugins",),
        system=("/etc/claude-code",),
        variables=(
            "AWS_BEARER_TOKEN_BEDROCK",
            "AWS_REGION",
            "CLAUDE_CODE_USE_BEDROCK",
            "CLAUDE_CODE_USE_FOUNDRY",
            "CLAUDE_CODE_USE_VERTEX",
            "CLOUD_ML_REGION",
        ),
        keychain=Keychain(
            file=".claude.json",
            word="oauthAccount",
            token_file=".claude/.credentials.json",
            token_word="",
            variables=("CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
            advice="run `claude setup-token` once and export its token as CLAUDE_CODE_OAUTH_TOKEN, "
            "or type /login inside once for this set",
        ),
    ),
    "codex": Settings(
        folder=".codex",
        moved_by="CODEX_HOME",
        always=("config.toml",),
        copied=("*.config.toml", "hooks.json", "prompts", *_EXTENSIONS),
        secrets=(".codex/auth.json", ".codex/shell_snapshots"),
        system=("/etc/codex",),
        more_variables=agent_edits.codex_variables,
        keychain=Keychain(
            file=".codex/config.toml",
            word="cli_auth_credentials_store",
            token_file=".codex/auth.json",
            token_word="",
            variables=("OPENAI_API_KEY", "CODEX_API_KEY"),
            advice="choose to sign in with a device code inside, once for this set",
        ),
    ),
    "gemini": Settings(
        folder=".gemini",
        moved_by="",
        copied=("settings.json", "trustedFolders.json", "policies", *_EXTENSIONS),
        secrets=(
            ".gemini/oauth_creds.json",
            ".gemini/google_accounts.json",
            ".gemini/gemini-credentials.json",
        ),
        system=("/etc/gemini-cli",),
        variables=("GEMINI_MODEL", "GEMINI_CLI_TRUST_WORKSPACE", "GOOGLE_GENAI_USE_VERTEXAI"),
    ),
    "copilot": Settings(
        folder=".copilot",
        moved_by="COPILOT_HOME",
        copied=("settings.json", "permissions-config.json", "instructions", *_EXTENSIONS),
        secrets=(".copilot/config.json",),
        keychain=Keychain(
            file=".copilot/config.json",
            word='"login"',
            token_file=".copilot/config.json",
            token_word="okens",  # copilot_tokens, or copilotTokens
            variables=("COPILOT_GITHUB_TOKEN", "COPILOT_PROVIDER_BASE_URL"),
            advice="export a token as COPILOT_GITHUB_TOKEN, or type /login inside once",
        ),
    ),
    "opencode": Settings(
        folder=".config/opencode",
        moved_by="OPENCODE_CONFIG_DIR",
        copied=("opencode.json", "opencode.jsonc", "tui.json", "agent", "command", *_EXTENSIONS),
        secrets=(".local/share/opencode/auth.json",),
        variables=("OPENCODE_DISABLE_MODELS_FETCH",),
    ),
}

EDITS: dict[str, Callable[[Versions], str]] = {
    ".claude.json": agent_edits.claude_state,
    ".claude/settings.json": agent_edits.claude_settings,
    ".codex/config.toml": agent_edits.codex_config,
    ".gemini/settings.json": agent_edits.json_without_servers,
    ".config/opencode/opencode.json": agent_edits.json_without_servers,
    ".config/opencode/opencode.jsonc": agent_edits.json_without_servers,
}
_NOT_COPIED = ("node_modules", ".git", ".system", ".venv")
_DEEPEST_FOLDER = 8  # links may lead in a circle


def copies(record: Record, agent: str, logins: Mapping[str, str]) -> dict[str, Copy]:
    """By their names below HOME. `logins` gives the user's file for each name."""
    home = record.paths.sandbox_home
    found = {}
    for name, path in {**_settings_files(agent), **logins}.items():
        content = files.read_text(path)
        if edit := EDITS.get(name):
            versions = Versions(record, path, content, join(home, name), confined.read(home, name))
            found[name] = Copy(edit(versions))
        else:
            found[name] = Copy(content, os.access(path, os.X_OK), is_login=name in logins)
    return {name: copy for name, copy in found.items() if copy.content}


def _settings_files(agent: str) -> dict[str, str]:
    settings = BY_AGENT.get(agent)
    if not settings:
        return {}
    folder = settings.users_folder()
    found = {join(settings.folder, name): join(folder, name) for name in settings.always}
    for pattern in settings.copied:
        for name in glob.glob(pattern, root_dir=folder):
            for path in _files_at(join(folder, name), _DEEPEST_FOLDER):
                found[join(settings.folder, os.path.relpath(path, folder))] = path
    return found


def _files_at(path: str, depth: int) -> list[str]:
    """Links are followed, because many people keep these files in a repo of dotfiles."""
    if os.path.isfile(path):
        return [path]
    found = []
    if depth and basename(path) not in _NOT_COPIED:
        for name in files.names_in(path):
            found += _files_at(join(path, name), depth - 1)
    return found


def links(agent: str) -> dict[str, str]:
    """The user's folder for each name below HOME that is to lead there."""
    settings = BY_AGENT.get(agent)
    if not settings:
        return {}
    folder = settings.users_folder()
    wanted = {join(settings.folder, name): join(folder, name) for name in settings.shown}
    return {name: path for name, path in wanted.items() if os.path.isdir(path)}


def readable_paths(agent: str) -> list[str]:
    """What the agent reads at its own path. Settings often name scripts by their full path."""
    settings = BY_AGENT.get(agent)
    if not settings:
        return []
    folder = settings.users_folder()
    paths = [*settings.system, *links(agent).values()]
    for pattern in ("hooks", "*.sh", "*.md"):
        paths += [join(folder, name) for name in glob.glob(pattern, root_dir=folder)]
    return [path for path in paths if os.path.exists(path)]


def variables(agent: str) -> list[str]:
    """Those that choose its provider and are set, beyond the variables of its login."""
    settings = BY_AGENT.get(agent)
    if not settings:
        return []
    names = [*settings.variables, *settings.more_variables(settings.users_folder())]
    return [name for name in names if name in os.environ]


def login_advice(home: str, agent: str, logins: Mapping[str, str]) -> str | None:
    """What to tell a user who is logged in outside, but will not be in this home."""
    settings = BY_AGENT.get(agent)
    keychain = settings.keychain if settings else None
    if not keychain or any(os.environ.get(name) for name in keychain.variables):
        return None
    users_files = {**_settings_files(agent), **logins}
    if keychain.word not in files.read_text(users_files.get(keychain.file, "")):
        return None
    token = confined.read(home, keychain.token_file)
    if token and keychain.token_word in token:
        return None
    return f"{agent}'s login is in the keychain, which a sandbox cannot read; {keychain.advice}"
