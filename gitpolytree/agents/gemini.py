"""Gemini CLI. It takes MCP servers and hooks only from settings files that are not ours."""

import os

from gitpolytree.agents.base import Additions, Agent, AgentInput, Login


def _additions(given: AgentInput) -> Additions:
    brief_folder = given.generated_path("gemini")
    brief_path = os.path.join(brief_folder, "GEMINI.md")

    folders = [sibling.path for sibling in given.siblings]
    args = []
    for folder in (*folders, brief_folder):
        # The flag splits its value on commas, which a relative path seldom has.
        value = os.path.relpath(folder, given.host.path) if "," in folder else folder
        args.append(f"--include-directories={value}")
    return Additions(brief_path, {brief_path: given.brief}, args)


AGENT = Agent(
    name="gemini",
    cmd=("gemini",),
    prompt=("--prompt-interactive={prompt}",),
    headless=("--prompt={prompt}",),
    resume=("--resume", "latest"),
    additions=_additions,
    host_reads=("GEMINI.md",),
    sibling_reads=("GEMINI.md",),
    login=Login(
        files=(
            ".gemini/oauth_creds.json",
            ".gemini/google_accounts.json",
            ".gemini/gemini-credentials.json",
        ),
        variable_prefixes=(
            "GEMINI_API_KEY",
            "GOOGLE_API_KEY",
            "GOOGLE_GEMINI_",
            "GOOGLE_CLOUD_PROJECT",
        ),
    ),
)
