"""Codex."""

import json
import os
from collections.abc import Sequence

from gitpolytree import files
from gitpolytree.agents import hooks, own_tools, sibling_scripts
from gitpolytree.agents.base import Additions, Agent, AgentInput, Login, McpServer
from gitpolytree.agents.hooks import Trigger
from gitpolytree.sets.running_agents import AgentState

_TRIGGERS = (
    Trigger("UserPromptSubmit", AgentState.WORKING),
    Trigger("PreToolUse", AgentState.WORKING, "Bash"),
    Trigger("PostToolUse", AgentState.WORKING),
    Trigger("PermissionRequest", AgentState.WAITING),
    Trigger("Stop", AgentState.DONE),
)
_SANDBOX_FLAGS = (
    "-s",
    "--sandbox",
    "--full-auto",
    "--yolo",
    "--dangerously-bypass-approvals-and-sandbox",
)
_TOOL_SECONDS = 1800  # one of our tools may wait for an install or a pre-push hook
_MOST_LOGS_TO_READ = 200


def _leading_args(given: AgentInput, cmd: Sequence[str]) -> list[str]:
    """In a repo that Codex does not trust yet, --add-dir is an error without a sandbox mode."""
    for word in (*cmd, *given.user_args):
        if word.partition("=")[0] in _SANDBOX_FLAGS:
            return []
    if given.sandboxed:  # ours is around it, and its own cannot start inside another
        return ["-s", "danger-full-access"]
    return ["-s", "read-only" if given.host.reference else "workspace-write"]


def _additions(given: AgentInput) -> Additions:
    brief_path = given.brief_path_above_host("AGENTS.override.md")
    if brief_path:
        # With the set's folder as the project root, this loads along with the host's AGENTS.md.
        overridden = files.read_text(os.path.join(given.record.paths.folder, "AGENTS.md"))
        brief = given.brief + overridden
        settings = ['project_root_markers=[".poly"]', "project_doc_max_bytes=4194304"]
    else:
        brief_path = given.generated_path("codex", "brief.md")
        brief = given.brief
        settings = [f"developer_instructions={_toml(brief)}"]

    for event, groups in hooks.grouped(_TRIGGERS).items():
        settings.append(f"hooks.{event}={_toml(groups)}")

    skipped = []
    for server in given.servers:
        if _would_show_secrets(server):
            skipped.append(server)
        else:
            settings.append(f"mcp_servers.{server.name}={_toml(_server_table(given, server))}")

    if any(server.name == own_tools.SERVER_NAME for server in given.servers):
        # By default, the first turn goes without a server that takes over a second to start.
        settings.append("mcp_optional_startup_grace_ms=10000")

    args = []
    if not given.sandboxed:
        for folder in given.git_paths:
            args += ["--add-dir", folder]
    for setting in settings:
        args += ["-c", setting]
    contents = {brief_path: brief, **sibling_scripts.server_scripts(given)}
    env = {} if given.sandboxed else _with_poly_alias()
    return Additions(brief_path, contents, args, env, skipped_servers=skipped)


def _with_poly_alias() -> dict[str, str]:
    """Codex runs commands in a login shell, which may set a PATH without git-poly.

    Git uses this alias only then. The variable is the one by which git passes `-c` on.
    """
    alias = f'\'alias.poly=!cd "./$GIT_PREFIX" && exec "${hooks.PROGRAM}"\''
    settings = os.environ.get("GIT_CONFIG_PARAMETERS", "")
    return {} if alias in settings else {"GIT_CONFIG_PARAMETERS": f"{settings} {alias}".strip()}


def _would_show_secrets(server: McpServer) -> bool:
    """A remote server's settings go on the command line, which other users can read."""
    if server.is_local:
        return False
    return bool(server.spec.get("headers") or sibling_scripts.variables(server))


def _server_table(given: AgentInput, server: McpServer) -> dict[str, object]:
    if not server.is_local:
        return {"url": server.spec["url"]}
    program, *args = sibling_scripts.server_command(given, server)
    passed_on = [*sibling_scripts.variables(server), *server.inherits]
    table: dict[str, object] = {"command": program, "args": args, "env_vars": passed_on}
    if server.name == own_tools.SERVER_NAME:
        table["tool_timeout_sec"] = _TOOL_SECONDS
    return table


def _toml(value: object) -> str:
    """JSON's strings and numbers are TOML's too. The keys of our tables need no quotes."""
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}={_toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(_toml(item) for item in value) + "]"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _fork_from(folder: str) -> list[str]:
    session = _last_session(folder)
    # Without --cd, the copy would work in the old folder.
    return ["fork", session, "--cd", "."] if session else []


def _headless_fork_from(folder: str) -> list[str]:
    """`codex exec fork` has neither --last nor --cd."""
    session = _last_session(folder)
    return ["fork", session] if session else []


def _last_session(folder: str) -> str | None:
    home = os.environ.get("CODEX_HOME") or os.path.expanduser("~/.codex")
    found = files.walk(os.path.join(home, "sessions"))
    logs = [entry.path for _, entry in found if entry.name.endswith(".jsonl")]
    logs.sort(key=files.modified, reverse=True)
    for log in logs[:_MOST_LOGS_TO_READ]:
        with open(log, "rb") as file:
            first_line = file.readline()
        try:
            session = json.loads(first_line)["payload"]
            if session["cwd"] == folder:
                return str(session["id"])
        except (ValueError, KeyError, TypeError):
            continue
    return None


AGENT = Agent(
    name="codex",
    cmd=("codex",),
    attach=("--add-dir", "{dir}"),
    prompt=("--", "{prompt}"),
    headless=("exec", "--", "{prompt}"),
    resume=("resume", "--last"),
    fork=("fork", "--last"),
    additions=_additions,
    leading_args=_leading_args,
    fork_from=_fork_from,
    headless_fork_from=_headless_fork_from,
    reports=True,
    confines_its_shell=True,
    attach_grants_writing=True,
    host_reads=("AGENTS.md",),
    runs_sibling_servers=True,
    login=Login(
        files=(".codex/auth.json",),
        variable_prefixes=("OPENAI_", "CODEX_API_KEY"),
        folder=".codex",
        folder_variable="CODEX_HOME",
    ),
)
