"""The agents there are: built in, changed in git config, or described there."""

import importlib
import os
import shlex
from collections.abc import Iterator

from gitpolytree import process
from gitpolytree.agents.base import Agent
from gitpolytree.config.settings import Config
from gitpolytree.errors import NotFoundError, UsageError, suggest

BUILT_IN = ("claude", "codex", "gemini", "copilot", "opencode")


def names(config: Config) -> list[str]:
    return list(dict.fromkeys([*BUILT_IN, *(name.lower() for name in config.subjects("agent"))]))


def get(config: Config, name: str) -> Agent:
    def words(key: str, value: str) -> tuple[str, ...]:
        try:
            return tuple(os.path.expanduser(word) for word in shlex.split(value))
        except ValueError as error:
            raise UsageError(
                f"poly.agent.{name}.{key} cannot be read: {error}", "mend its quotes"
            ) from None

    typed, name = name, name.lower()
    if name not in names(config):
        describe = f"describe it: git config --global poly.agent.{typed}.attach '--add-dir {{dir}}'"
        raise UsageError(f"no agent named '{typed}'", suggest(name, names(config), describe))
    agent = Agent(name, (typed,))
    if name in BUILT_IN:
        agent = getattr(importlib.import_module(f"gitpolytree.agents.{name}"), name.upper())
    given = {
        key: config.given(key, "agent", name)
        for key in ("cmd", "attach", "prompt", "resume", "fork")
    }
    own = {key: words(key, value) for key, value in given.items() if value is not None}
    env = [entry.partition("=") for entry in config.all("env", "agent", name)]
    for key, equals, _ in env:
        if not (key.strip() and equals):
            raise UsageError(
                f"poly.agent.{name}.env is '{key}', not KEY=value", "write it like DEBUG=1"
            )
    prompt = own.get("prompt", agent.prompt)
    return agent._replace(
        cmd=own.get("cmd") or agent.cmd,
        attach=own.get("attach", agent.attach),
        prompt=prompt if any("{prompt}" in word for word in prompt) else (*prompt, "{prompt}"),
        resume=own.get("resume", agent.resume),
        fork=own.get("fork", agent.fork),
        env=tuple((key.strip(), value.strip()) for key, _, value in env),
        attach_if_exists=tuple(
            words("attachIfExists", v) for v in config.all("attachIfExists", "agent", name)
        ),
    )


def installed(config: Config) -> Iterator[Agent]:
    agents = (get(config, name) for name in names(config))
    return (agent for agent in agents if process.which(agent.cmd[0]))


def choose(config: Config, name: str | None, must_exist: bool) -> Agent:
    """The named agent, or else the first that is installed."""
    agent = (
        get(config, name)
        if name
        else next(installed(config), None) or (None if must_exist else get(config, BUILT_IN[0]))
    )
    without = "`git poly new --no-launch` needs no agent"
    if not agent:
        hint = f"install one of {', '.join(names(config))}\n{without}"
        raise NotFoundError("no agent is installed", hint)
    if must_exist and not process.which(agent.cmd[0]):
        hint = f"install it, or choose another with --agent\n{without}"
        raise NotFoundError(f"the agent's program '{agent.cmd[0]}' is not installed", hint)
    return agent


def login_path(agent: Agent, name: str) -> str:
    """Where one of its login files is on this machine."""
    variable, folder = agent.home_variable or ("", "")
    if moved := os.environ.get(variable):
        return os.path.join(moved, name.removeprefix(f"{folder}/"))
    return os.path.expanduser(f"~/{name}")


def login_variables(agent: Agent) -> list[str]:
    return [name for name in os.environ if name.startswith(agent.login_env)]
