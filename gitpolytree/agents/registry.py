"""The agents there are: built in, changed in git config, or described there."""

import os
import shutil
from collections.abc import Iterator

from gitpolytree import spelling
from gitpolytree.agents import claude, codex, copilot, gemini, opencode
from gitpolytree.agents.base import Agent, ConditionalArgs
from gitpolytree.config import command_words
from gitpolytree.config.settings import Config, assignments
from gitpolytree.errors import NotFoundError, UsageError

# Unless the user names one, the first of these that is installed is launched.
BUILT_IN = {
    "claude": claude.AGENT,
    "codex": codex.AGENT,
    "gemini": gemini.AGENT,
    "copilot": copilot.AGENT,
    "opencode": opencode.AGENT,
}

_WITHOUT_AN_AGENT = "`git poly new --no-launch` needs no agent"


def names(config: Config) -> list[str]:
    configured = [name.lower() for name in config.subjects("agent")]
    return list(dict.fromkeys([*BUILT_IN, *configured]))


def get(config: Config, typed_name: str) -> Agent:
    name = typed_name.lower()
    if name not in names(config):
        key = f"poly.agent.{typed_name}.attach"
        otherwise = f"describe it: git config --global {key} '--add-dir {{dir}}'"
        raise UsageError(
            f"no agent named '{typed_name}'", spelling.suggest(name, names(config), otherwise)
        )
    return _as_configured(config, BUILT_IN.get(name) or Agent(name, cmd=(typed_name,)))


def _as_configured(config: Config, agent: Agent) -> Agent:
    prefix = f"poly.agent.{agent.name}"

    def words(key: str, default: tuple[str, ...]) -> tuple[str, ...]:
        value = config.given(key, "agent", agent.name)
        return default if value is None else command_words.split(value, f"{prefix}.{key}")

    headless = words("headless", agent.headless)
    attach_if_exists = []
    for value in config.all("attachIfExists", "agent", agent.name):
        file, *args = command_words.split(value, f"{prefix}.attachIfExists")
        attach_if_exists.append(ConditionalArgs(file, tuple(args)))

    resume, fork = words("resume", agent.resume), words("fork", agent.fork)
    if (resume, fork) != (agent.resume, agent.fork):  # the user's own arguments count
        agent = agent._replace(continue_from=None)

    env = assignments(config.all("env", "agent", agent.name), f"{prefix}.env")
    return agent._replace(
        cmd=words("cmd", agent.cmd) or agent.cmd,
        attach=words("attach", agent.attach),
        attach_if_exists=tuple(attach_if_exists),
        prompt=_with_prompt(words("prompt", agent.prompt)),
        headless=_with_prompt(headless) if headless else (),
        resume=resume,
        fork=fork,
        env={name: command_words.with_home(value) for name, value in env.items()},
    )


def _with_prompt(words: tuple[str, ...]) -> tuple[str, ...]:
    return words if any("{prompt}" in word for word in words) else (*words, "{prompt}")


def installed(config: Config) -> Iterator[Agent]:
    for name in names(config):
        agent = get(config, name)
        if shutil.which(agent.cmd[0]):
            yield agent


def choose(config: Config, name: str | None, *, must_exist: bool) -> Agent:
    """The named agent, or else the first that is installed."""
    if name:
        agent = get(config, name)
        if must_exist and not shutil.which(agent.cmd[0]):
            hint = f"install it, or choose another with --agent\n{_WITHOUT_AN_AGENT}"
            raise NotFoundError(f"the agent's program '{agent.cmd[0]}' is not installed", hint)
        return agent

    if first_installed := next(installed(config), None):
        return first_installed
    if must_exist:
        hint = f"install one of {', '.join(names(config))}\n{_WITHOUT_AN_AGENT}"
        raise NotFoundError("no agent is installed", hint)
    return get(config, names(config)[0])


def login_paths(agent: Agent) -> dict[str, str]:
    """Where each of its login files is on this machine, by its usual name below HOME."""
    login = agent.login
    moved_to = os.environ.get(login.folder_variable)
    paths = {}
    for name in login.files:
        if moved_to:
            paths[name] = os.path.join(moved_to, name.removeprefix(f"{login.folder}/"))
        else:
            paths[name] = os.path.expanduser(f"~/{name}")
    return paths


def login_variables(agent: Agent) -> list[str]:
    """Those of its login variables that are set."""
    return [name for name in os.environ if name.startswith(agent.login.variable_prefixes)]
