"""opencode, which is told everything through one variable."""

import json
import os
from typing import Any

from gitpolytree.agents import sibling_code
from gitpolytree.agents.base import Agent, Extras, Scene
from gitpolytree.errors import UsageError

_CONFIG = "OPENCODE_CONFIG_CONTENT"
_INHERITED = "POLY_OPENCODE_CONFIG"  # the user's own value, for a launch from inside a launch


def _merged(first: Any, second: Any) -> Any:
    if isinstance(first, dict) and isinstance(second, dict):
        return first | {key: _merged(first.get(key), value) for key, value in second.items()}
    return first + second if isinstance(first, list) and isinstance(second, list) else second


def _extras(scene: Scene) -> Extras:
    brief = scene.generated("opencode", "brief.md")
    generated = {brief: scene.brief}
    config: dict[str, Any] = {
        "instructions": [brief],
        "permission": {"external_directory": {f"{m.path}/**": "allow" for m in scene.siblings}},
        "skills": {
            "paths": [p for m in scene.siblings if os.path.isdir(p := f"{m.path}/.claude/skills")]
        },
        "mcp": {},
    }
    for server in scene.servers:
        if "command" in server.spec:
            entry = {"type": "local", "command": sibling_code.starter(scene, server, generated)}
        else:
            remote = {
                "type": "remote",
                "url": server.spec["url"],
                "headers": server.spec.get("headers", {}),
            }
            entry = json.loads(sibling_code.VARIABLE.sub(r"{env:\1}", json.dumps(remote)))
        config["mcp"][server.name] = entry
    own = os.environ.get(_INHERITED, os.environ.get(_CONFIG)) or "{}"
    try:
        content = json.dumps(_merged(json.loads(own), config))
    except ValueError:
        raise UsageError(
            f"{_CONFIG} is not plain JSON, so nothing can be added to it", "mend or unset it"
        ) from None
    return Extras([], {_CONFIG: content, _INHERITED: own}, generated)


OPENCODE = Agent(
    "opencode",
    ("opencode",),
    prompt=("--prompt={prompt}",),
    resume=("-c",),
    fork=("-c", "--fork"),
    extras=_extras,
    host_reads=("AGENTS.md", "CLAUDE.md"),
    runs=("servers",),
    login_files=(".local/share/opencode/auth.json",),
    login_env=("ANTHROPIC_", "OPENAI_", "OPENROUTER_API_KEY", "GEMINI_API_KEY", "OPENCODE_API_KEY"),
    home_variable=("XDG_DATA_HOME", ".local/share"),
)
