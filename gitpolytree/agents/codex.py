"""Codex."""

import json
import os

from gitpolytree import files
from gitpolytree.agents import sibling_code
from gitpolytree.agents.base import Agent, Extras, Scene
from gitpolytree.agents.brief import is_brief

_SANDBOX_FLAGS = (
    "-s",
    "--sandbox",
    "--full-auto",
    "--yolo",
    "--dangerously-bypass-approvals-and-sandbox",
)


def _toml(value: object) -> str:
    """JSON's strings and arrays are TOML's too."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _extras(scene: Scene) -> Extras:
    record = scene.record
    # With the set's folder as the project root, this file loads along with the host's AGENTS.md.
    path = os.path.join(record.path, "AGENTS.override.md")
    if record.discovered or (os.path.lexists(path) and not is_brief(path)):
        generated = {scene.generated("codex", "brief.md"): scene.brief}
        settings = [f"developer_instructions={_toml(scene.brief[:30_000])}"]
    else:
        overridden = files.read_text(os.path.join(record.path, "AGENTS.md"))
        generated = {path: scene.brief + overridden}
        settings = ['project_root_markers=[".poly"]', "project_doc_max_bytes=4194304"]
    skipped = []
    for server in scene.servers:
        if "command" in server.spec:
            program, *args = sibling_code.starter(scene, server, generated)
            passed = sibling_code.variables(server)
            table = f"command={_toml(program)},args={_toml(args)},env_vars={_toml(passed)}"
        elif server.spec.get("headers") or sibling_code.variables(server):
            skipped.append(server)  # its secrets would show in the command line
            continue
        else:
            table = f"url={_toml(server.spec['url'])}"
        settings.append(f"mcp_servers.{server.name}={{{table}}}")
    args = [word for folder in scene.git_paths for word in ("--add-dir", folder)]
    args += [word for setting in settings for word in ("-c", setting)]
    # In a repo that it does not trust yet, --add-dir is an error without this.
    mode = "read-only" if scene.host.reference else "workspace-write"
    first = () if scene.has_flag(*_SANDBOX_FLAGS) else ("-s", mode)
    return Extras(args, {}, generated, first, (*skipped,))


def _fork_from(folder: str) -> list[str]:
    home = os.environ.get("CODEX_HOME") or os.path.expanduser("~/.codex")
    logs = [
        e.path for _, e in files.walk(os.path.join(home, "sessions")) if e.name.endswith(".jsonl")
    ]
    for log in sorted(logs, key=files.modified, reverse=True)[:200]:
        with open(log, "rb") as file:
            try:
                session = json.loads(file.readline())["payload"]
                if session["cwd"] == folder:
                    return ["fork", str(session["id"]), "--cd", "."]  # not the old folder
            except (ValueError, KeyError, TypeError):
                continue
    return []


CODEX = Agent(
    "codex",
    ("codex",),
    attach=("--add-dir", "{dir}"),
    prompt=("--", "{prompt}"),
    resume=("resume", "--last"),
    fork=("fork", "--last"),
    extras=_extras,
    attach_grants_writing=True,
    host_reads=("AGENTS.md",),
    runs=("servers",),
    fork_from=_fork_from,
    login_files=(".codex/auth.json",),
    login_env=("OPENAI_", "CODEX_API_KEY"),
    home_variable=("CODEX_HOME", ".codex"),
)
