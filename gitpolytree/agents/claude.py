"""Claude Code."""

import json
import os
import re
import shlex
from typing import Any

from gitpolytree import files
from gitpolytree.agents import hooks, sibling_scripts
from gitpolytree.agents.base import Additions, Agent, AgentInput, Hooks, Login
from gitpolytree.agents.hooks import Trigger
from gitpolytree.sets.model import Member
from gitpolytree.sets.running_agents import AgentState

_TRIGGERS = (
    Trigger("UserPromptSubmit", AgentState.WORKING),
    Trigger("PreToolUse", AgentState.WORKING, "Bash"),
    Trigger("PostToolUse", AgentState.WORKING),
    Trigger("PostToolUseFailure", AgentState.WORKING),
    Trigger("PermissionRequest", AgentState.WAITING),
    Trigger("Notification", AgentState.WAITING, "elicitation_dialog"),
    Trigger("Stop", AgentState.DONE),
    Trigger("StopFailure", AgentState.DONE),
    Trigger("Notification", AgentState.DONE, "idle_prompt"),  # no Stop follows an interruption
)


def _additions(given: AgentInput) -> Additions:
    # Each flag is joined to its value by `=`, or else it would also take the words after it.
    args = []

    # A rules file above the worktree is sent again on resume. A CLAUDE.md would hide AGENTS.md.
    brief_path = given.brief_path_above_host(".claude/rules/poly.md")
    if not brief_path:
        brief_path = given.generated_path("claude", "brief.md")
        args.append(f"--append-system-prompt-file={brief_path}")
    contents = {brief_path: given.brief, **sibling_scripts.server_scripts(given)}

    # As a plugin, our hooks run beside the user's, and their own --settings leaves them alone.
    plugin = given.generated_path("claude", "plugin")
    contents[f"{plugin}/.claude-plugin/plugin.json"] = json.dumps({"name": "git-poly"})
    contents[f"{plugin}/hooks/hooks.json"] = json.dumps({"hooks": hooks.grouped(_TRIGGERS)})
    args.append(f"--plugin-dir={plugin}")

    if given.servers:
        path = given.generated_path("claude", "mcp-config.json")
        contents[path] = sibling_scripts.mcp_json(given)
        args.append(f"--mcp-config={path}")

    # There is one file for all siblings, because only the last --settings counts.
    relay = _HookRelay(given)
    settings = _access_settings(given)
    if relayed := relay.all_hooks():
        settings["hooks"] = relayed
    if settings:
        path = given.generated_path("claude", "settings.json")
        contents |= {**relay.scripts, path: json.dumps(settings, indent=2)}
        args.append(f"--settings={path}")

    env = {"CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD": "1"}
    return Additions(brief_path, contents, args, env)


class _HookRelay:
    """Replaces the command of each sibling's hook by a script that runs it in that sibling."""

    def __init__(self, given: AgentInput) -> None:
        self._given = given
        self.scripts: dict[str, str] = {}  # by path

    def all_hooks(self) -> Hooks:
        merged: Hooks = {}
        for member, by_event in self._given.hooks.items():
            for event, groups in by_event.items():
                for group in groups:
                    relayed = [self._relayed(member, hook) for hook in group.get("hooks", ())]
                    merged.setdefault(event, []).append(group | {"hooks": relayed})
        return merged

    def _relayed(self, member: Member, hook: dict[str, Any]) -> dict[str, Any]:
        if "command" not in hook:
            return hook
        path = self._given.generated_path("hooks", f"{member.name}-{len(self.scripts)}.sh")
        self.scripts[path] = sibling_scripts.hook_script(member, hook)
        relayed = hook | {"command": shlex.join(["sh", path])}
        relayed.pop("args", None)
        return relayed


def _access_settings(given: AgentInput) -> dict[str, Any]:
    """Keep it out of the references, and let it into the git folders that the user has opened."""
    settings: dict[str, Any] = {}
    filesystem = {}
    references = [member.path for member in (given.host, *given.siblings) if member.reference]
    if references:
        settings["permissions"] = {"deny": [_edit_rule(path) for path in references]}
        filesystem["denyWrite"] = references
    if given.git_paths:
        filesystem["allowWrite"] = given.git_paths
    if filesystem:
        settings["sandbox"] = {"filesystem": filesystem}
    return settings


def _edit_rule(folder: str) -> str:
    """A rule is a gitignore pattern, in which an absolute path begins with two slashes."""
    escaped = re.sub(r"([*?\[\]\\])", r"\\\1", folder)
    return f"Edit(/{escaped}/**)"


def _fork_from(folder: str) -> list[str]:
    home = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")
    project = os.path.join(home, "projects", re.sub(r"[^A-Za-z0-9]", "-", folder))
    logs = [name for name in files.names_in(project) if name.endswith(".jsonl")]
    if not logs:
        return []
    newest = max(logs, key=lambda name: files.modified(os.path.join(project, name)))
    return ["--resume", newest.removesuffix(".jsonl"), "--fork-session"]


AGENT = Agent(
    name="claude",
    cmd=("claude",),
    attach=("--add-dir={dir}",),
    prompt=("--", "{prompt} "),  # without the space, a prompt such as `update` runs that subcommand
    headless=("-p", "--", "{prompt} "),
    resume=("-c",),
    fork=("-c", "--fork-session"),
    additions=_additions,
    fork_from=_fork_from,
    reports=True,
    host_reads=("CLAUDE.md", "AGENTS.md"),
    sibling_reads=("CLAUDE.md",),
    runs_sibling_servers=True,
    runs_sibling_hooks=True,
    login=Login(
        files=(".claude/.credentials.json", ".claude.json"),
        variable_prefixes=("ANTHROPIC_", "CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CODE_DISABLE_"),
        folder=".claude",
        folder_variable="CLAUDE_CONFIG_DIR",
    ),
)
