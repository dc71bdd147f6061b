"""Our own program and MCP server, as an agent is given them."""

import os
import shutil
import sys
from importlib.util import find_spec

from gitpolytree.agents.base import Agent, McpServer
from gitpolytree.config.settings import Config
from gitpolytree.sets.model import Member, Record

SERVER_NAME = "poly"

# Codex starts a server with almost no environment. These are the beginnings of the
# names that it needs to push, to sign, to install, and to open a teammate's window.
_NEEDED = (
    *("GIT_", "SSH_", "GH_", "GITHUB_", "GITLAB_", "GLAB_", "GL_", "GCM_", "GPG_"),
    *("GNUPGHOME", "KRB5", "XDG_", "DBUS_", "TMPDIR", "LC_", "EMAIL"),
    *("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "SSL_", "CURL_", "NODE_EXTRA_"),
    *("NPM_", "UV_", "PIP_", "CARGO_", "RUSTUP_", "GOPATH", "GOPROXY", "GOPRIVATE"),
    *("DISPLAY", "WAYLAND_", "XAUTHORITY", "TERM", "TMUX", "ZELLIJ", "KITTY_", "WEZTERM_", "CMUX_"),
)


def program() -> str:
    """The git-poly that is running now."""
    beside_python = os.path.join(os.path.dirname(sys.executable), "git-poly")
    found = shutil.which(beside_python) or shutil.which("git-poly")
    return os.path.abspath(found) if found else "git-poly"


def server(config: Config, agent: Agent, record: Record, host: Member) -> McpServer | None:
    """None if it is switched off, is not installed, or cannot be given to this agent."""
    if not (agent.runs_sibling_servers and config.flag("agentTools") and find_spec("mcp")):
        return None
    prefixes = (*_NEEDED, *agent.login.variable_prefixes)
    if agent.login.folder_variable:
        prefixes += (agent.login.folder_variable,)

    present = sorted(name for name in os.environ if name.upper().startswith(prefixes))
    spec = {"command": program(), "args": ["mcp"]}
    return McpServer(SERVER_NAME, host, spec, inherits=(*record.environment(), *present))
