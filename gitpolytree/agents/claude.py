"""Claude Code."""

import json
import os
import re
import shlex
from typing import Any

from gitpolytree import files
from gitpolytree.agents import sibling_code
from gitpolytree.agents.base import Agent, Extras, Scene
from gitpolytree.agents.brief import is_brief


def _settings(scene: Scene, generated: dict[str, str]) -> dict[str, Any]:
    """One file for all siblings, because only the last --settings counts."""
    settings: dict[str, Any] = {}
    for member, hooks in scene.hooks:
        for event, groups in hooks.items():
            for group in groups:
                relayed = []
                for hook in group.get("hooks", ()):
                    if "command" in hook:
                        path = scene.generated("hooks", f"{member.name}-{len(generated)}.sh")
                        generated[path] = sibling_code.relay(member, hook)
                        hook = {k: v for k, v in hook.items() if k != "args"} | {
                            "command": shlex.join(["sh", path])
                        }
                    relayed.append(hook)
                settings.setdefault("hooks", {}).setdefault(event, []).append(
                    group | {"hooks": relayed}
                )
    filesystem = {}
    if references := [member.path for member in scene.record.members if member.reference]:
        escaped = (re.sub(r"([*?\[\]\\])", r"\\\1", path) for path in references)
        settings["permissions"] = {"deny": [f"Edit(/{path}/**)" for path in escaped]}
        filesystem["denyWrite"] = references
    if scene.git_paths:
        filesystem["allowWrite"] = scene.git_paths
    return settings | ({"sandbox": {"filesystem": filesystem}} if filesystem else {})


def _extras(scene: Scene) -> Extras:
    # A rules file above the worktree is sent again on resume; <set>/CLAUDE.md would hide AGENTS.md.
    path, args = os.path.join(scene.record.path, ".claude", "rules", "poly.md"), []
    if scene.record.discovered or (os.path.lexists(path) and not is_brief(path)):
        path = scene.generated("claude", "brief.md")
        args = [f"--append-system-prompt-file={path}"]
    generated = {path: scene.brief}
    # These flags take several values, and would eat what follows unless joined by `=`.
    servers = sibling_code.standard_config(scene, generated) if scene.servers else None
    for flag, content in (("mcp-config", servers), ("settings", _settings(scene, generated))):
        if content:
            path = scene.generated("claude", f"{flag}.json")
            generated[path] = json.dumps(content, indent=2)
            args.append(f"--{flag}={path}")
    return Extras(args, {"CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD": "1"}, generated)


def _fork_from(folder: str) -> list[str]:
    home = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")
    project = os.path.join(home, "projects", re.sub(r"[^A-Za-z0-9]", "-", folder))
    sessions = [name for name in files.names_in(project) if name.endswith(".jsonl")]
    newest = max(
        sessions, key=lambda name: files.modified(os.path.join(project, name)), default=None
    )
    return ["--resume", newest.removesuffix(".jsonl"), "--fork-session"] if newest else []


CLAUDE = Agent(
    "claude",
    ("claude",),
    attach=("--add-dir={dir}",),
    prompt=("--", "{prompt} "),  # without the space, a prompt such as `update` runs that subcommand
    resume=("-c",),
    fork=("-c", "--fork-session"),
    extras=_extras,
    host_reads=("CLAUDE.md", "AGENTS.md"),
    sibling_reads=("CLAUDE.md",),
    runs=("servers", "hooks"),
    fork_from=_fork_from,
    login_files=(".claude/.credentials.json", ".claude.json"),
    login_env=("ANTHROPIC_", "CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CODE_DISABLE_"),
    home_variable=("CLAUDE_CONFIG_DIR", ".claude"),
)
