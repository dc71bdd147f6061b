"""Our MCP server, as each agent is given it."""

import tomllib

from support.agents import launched


def test_codex_passes_on_what_a_push_needs_by_name_only(world, folder):
    world.env["GH_TOKEN"] = "secret-value"
    argv = launched(world, "codex")["argv"]
    (setting,) = (word for word in argv if word.startswith("mcp_servers.poly="))
    assert {"GH_TOKEN", "POLY_SET"} <= set(
        tomllib.loads(setting)["mcp_servers"]["poly"]["env_vars"]
    )
    assert "secret-value" not in " ".join(argv)
    assert "- `commit`: " in (folder / "AGENTS.override.md").read_text()


def test_without_the_tools_codex_is_told_to_ask_for_approval(world, folder):
    world.config("poly.agentTools", "false")
    assert "mcp_servers" not in " ".join(launched(world, "codex")["argv"])
    assert "ask for approval" in (folder / "AGENTS.override.md").read_text()
