"""opencode, which is told everything through one variable."""

import json
import os
from typing import Any
from urllib.parse import quote

from gitpolytree.agents import opencode_sessions, sibling_scripts
from gitpolytree.agents.base import Additions, Agent, AgentInput, Login, McpServer
from gitpolytree.errors import UsageError

_CONFIG = "OPENCODE_CONFIG_CONTENT"
_USERS_CONFIG = "POLY_OPENCODE_CONFIG"  # the user's own value, for a launch from inside a launch

# Before it loads any plugin, opencode fetches a package from npm, once. Offline, npm's retries
# would hold up every start for a minute. Our plugin takes these away again.
_NO_RETRIES = {"npm_config_fetch_retries": "0", "POLY_NO_RETRIES": "1"}

# It describes each event as Claude Code would. The reports run in order, and never throw.
_PLUGIN = """\
import { spawn } from "node:child_process";

if (process.env.POLY_NO_RETRIES) {
  delete process.env.POLY_NO_RETRIES;
  delete process.env.npm_config_fetch_retries;
}

let last = Promise.resolve();
function report(state, event = {}) {
  const run = (resolve) => {
    const options = { stdio: ["pipe", "ignore", "ignore"], timeout: 60000 };
    const child = spawn(process.env.POLY_PROGRAM, ["report", state, "--hook"], options);
    child.on("error", resolve).on("close", resolve);
    child.stdin.on("error", () => {}).end(JSON.stringify(event));
  };
  last = last.then(() => new Promise(run)).catch(() => {});
  return last;
}

export const GitPoly = async () => {
  const busy = new Set(); // a subagent has a session of its own
  return {
    "tool.execute.before": async ({ tool }, { args }) => {
      if (tool !== "bash") return;
      await report("working", { hook_event_name: "PreToolUse", tool_name: tool, tool_input: args });
    },
    event: async ({ event: { type, properties } }) => {
      if (type === "session.status" && properties.status.type === "busy") {
        const wasIdle = busy.size === 0;
        busy.add(properties.sessionID);
        if (wasIdle) await report("working");
      } else if (type === "session.idle") {
        if (busy.delete(properties.sessionID) && busy.size === 0) await report("done");
      } else if (/^(permission|question)\\./.test(type)) {
        await report(type.endsWith(".asked") ? "waiting" : "working", { tool_name: type });
      }
    },
  };
};
"""


def _additions(given: AgentInput) -> Additions:
    brief_path = given.generated_path("opencode", "brief.md")
    plugin_path = given.generated_path("opencode", "report.js")
    allowed = {f"{sibling.path}/**": "allow" for sibling in given.siblings}
    skill_folders = [f"{sibling.path}/.claude/skills" for sibling in given.siblings]
    ours = {
        "instructions": [brief_path],
        "plugin": [f"file://{quote(os.fsencode(plugin_path))}"],
        "permission": {"external_directory": allowed},
        "skills": {"paths": [folder for folder in skill_folders if os.path.isdir(folder)]},
        "mcp": {server.name: _server_entry(given, server) for server in given.servers},
    }

    users_text = os.environ.get(_USERS_CONFIG, os.environ.get(_CONFIG)) or "{}"
    try:
        users = json.loads(users_text)
    except ValueError:
        message = f"{_CONFIG} is not plain JSON, so nothing can be added to it"
        raise UsageError(message, "fix or unset it") from None

    env = {_CONFIG: json.dumps(_merged(users, ours)), _USERS_CONFIG: users_text}
    if not any(name.lower() == "npm_config_fetch_retries" for name in os.environ):
        env |= _NO_RETRIES
    contents = {brief_path: given.brief, plugin_path: _PLUGIN}
    contents |= sibling_scripts.server_scripts(given)
    return Additions(brief_path, contents, env=env)


def _server_entry(given: AgentInput, server: McpServer) -> Any:
    if server.is_local:
        return {"type": "local", "command": sibling_scripts.server_command(given, server)}
    entry = {"type": "remote", "url": server.spec["url"], "headers": server.spec.get("headers", {})}
    # opencode writes ${NAME} as {env:NAME}.
    return json.loads(sibling_scripts.VARIABLE.sub(r"{env:\1}", json.dumps(entry)))


def _merged(users: Any, ours: Any) -> Any:
    if isinstance(users, dict) and isinstance(ours, dict):
        return users | {key: _merged(users.get(key), value) for key, value in ours.items()}
    if isinstance(users, list) and isinstance(ours, list):
        return users + ours
    return ours


AGENT = Agent(
    name="opencode",
    cmd=("opencode",),
    prompt=("--prompt={prompt}",),
    headless=("run", "--", "{prompt}"),
    resume=("-c",),
    fork=("-c", "--fork"),
    additions=_additions,
    continue_from=opencode_sessions.continue_last,
    drops_prompt_on_resume=True,
    reports=True,
    host_reads=("AGENTS.md", "CLAUDE.md"),
    runs_sibling_servers=True,
    login=Login(
        files=(".local/share/opencode/auth.json",),
        variable_prefixes=(
            "ANTHROPIC_",
            "OPENAI_",
            "OPENROUTER_API_KEY",
            "GEMINI_API_KEY",
            "OPENCODE_API_KEY",
        ),
        folder=".local/share",
        folder_variable="XDG_DATA_HOME",
    ),
)
