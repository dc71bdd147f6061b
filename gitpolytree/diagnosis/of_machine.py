"""Checks of what is installed: git, agents, optional tools and sandboxes."""

import os
import shutil
from collections.abc import Sequence

from gitpolytree import process
from gitpolytree.agents import registry
from gitpolytree.agents.base import Agent
from gitpolytree.config import repos
from gitpolytree.config.keys import Network, Sandbox
from gitpolytree.config.settings import xdg
from gitpolytree.diagnosis.finding import Finding, Findings, Level
from gitpolytree.errors import InterruptError, PolyError
from gitpolytree.git import layout, version
from gitpolytree.launch import sandbox_choice
from gitpolytree.sandboxes import images, network
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Record

_OPTIONAL_TOOLS = {
    "gh": "pull requests on GitHub",
    "glab": "merge requests on GitLab",
    "tmux": "teams",
}
# Where each shell looks for our completion, below the user's data folder.
_COMPLETION_FILES = (
    "bash-completion/completions/git-poly",
    "zsh/site-functions/_git-poly",
    "fish/vendor_completions.d/git-poly.fish",
)


def git() -> Findings:
    yield Finding(Level.OK, "git", version.require_supported())


def agents(ctx: Context) -> Findings:
    config = ctx.config
    runs_in_a_container = Sandbox(config.get("sandbox")) in sandbox_choice.CONTAINERS
    if config.get("agent") and not runs_in_a_container:
        registry.choose(config, config.get("agent"), must_exist=True)

    installed = list(registry.installed(config))
    if not installed:
        fix = f"install one of {', '.join(registry.BUILT_IN)}"
        yield Finding(Level.NOTE, "agents", "none is installed", fix)
    for agent in installed:
        yield _login(agent)


def _login(agent: Agent) -> Finding:
    paths = registry.login_paths(agent).values()
    if not paths:
        return Finding(Level.OK, agent.name, "installed")
    if any(os.path.exists(path) for path in paths) or registry.login_variables(agent):
        return Finding(Level.OK, agent.name, "installed, with a login")
    message = "no login was found, though a keychain may hold one"
    return Finding(Level.NOTE, agent.name, message, f"run {agent.cmd[0]} once, and log in")


def tools() -> Findings:
    for program, purpose in _OPTIONAL_TOOLS.items():
        if not shutil.which(program):
            message = f"not installed; it is for {purpose}"
            yield Finding(Level.NOTE, program, message, f"install {program}")

    if not shutil.which("man") or process.run(["man", "-w", "git-poly"]).code:
        fix = "git poly setup, and keep an empty entry in MANPATH"
        yield Finding(Level.NOTE, "manual", "`git help poly` will not find it", fix)
    data_folder = xdg("DATA", ".local/share")
    if not any(os.path.exists(os.path.join(data_folder, name)) for name in _COMPLETION_FILES):
        yield Finding(Level.NOTE, "completion", "not set up", "git poly setup")


def sandboxes(ctx: Context, records: Sequence[Record]) -> Findings:
    """Those that the config or a set asks for have to work. The system's own is always tried."""
    usable = [repo for repo in repos.known(ctx.config) if layout.git_dir(repo.path)]
    configs = [ctx.config, *ctx.configs_of(usable)]
    wanted = {Sandbox(config.get("sandbox")) for config in configs}
    wanted.update(record.sandbox for record in records if record.sandbox)
    wanted.discard(Sandbox.NONE)

    networks = {Network(config.get("network")) for config in configs}
    agents_can_write = [ctx.store.root, *(repo.path for repo in usable)]
    for kind in sorted(wanted | {Sandbox.OS}):
        try:
            sandbox_choice.make_backend(kind).check()
            for each in networks:
                network.check(kind, each, ctx.config.all("allowHost"))
            if kind in sandbox_choice.CONTAINERS:
                images.chosen_template(ctx.config, agents_can_write)
            yield Finding(Level.OK, "sandbox", f"{kind} works here")
        except InterruptError:
            raise
        except PolyError as error:
            level = Level.PROBLEM if kind in wanted else Level.NOTE
            yield Finding(level, "sandbox", error.message, error.hint)

    if networks != {Network.OPEN} and not wanted:
        fix = "git config --global poly.sandbox os"
        yield Finding(Level.NOTE, "sandbox", "poly.network has no effect without one", fix)
