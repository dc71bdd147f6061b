"""`git poly dev`: run each member's server, on the set's own ports."""

from collections.abc import Sequence
from typing import NamedTuple

from gitpolytree import locks, text
from gitpolytree.access.reading import open_set
from gitpolytree.errors import PolyError, RefusedError, UsageError, combine, on_failure
from gitpolytree.launch import rewiring, sandbox_choice
from gitpolytree.launch.serving import Serving, Watcher
from gitpolytree.provision import dev_guess, env_values
from gitpolytree.provision.env_values import NoPortError
from gitpolytree.sets import describe, lookup, servers, setup_state, wires
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Member, Record
from gitpolytree.sets.stored import Json

_UNKNOWN_COMMAND = "COMMAND --port {port}"


class DevRequest(NamedTuple):
    set: str | None = None
    members: Sequence[str] = ()  # by default, every writable one that has a poly.dev
    detach: bool = False
    dry_run: bool = False


class DevResult(NamedTuple):
    record: Record
    commands: dict[Member, str]  # with their ports filled in
    already_running: Sequence[str] = ()
    failure: PolyError | None = None
    interrupted: bool = False  # the user has ended the servers


def as_json(result: DevResult) -> Json:
    repos = {}
    for member, command in result.commands.items():
        server = servers.of_member(result.record, member)
        repos[member.name] = {
            "command": command,
            "url": servers.url_of(member),
            "serving": bool(server and server.serving),
            "log": server.log if server else None,
        }
    return describe.one_set(result.record, repos)


def run(ctx: Context, request: DevRequest, watcher: Watcher | None = None) -> DevResult:
    """Without a `watcher`, nobody sees the output, so the servers have to be detached."""
    if not (watcher or request.detach or request.dry_run):
        raise UsageError("--json has no answer to give while the servers run", "add --detach")
    record = open_set(ctx, request.set)
    commands = _commands(ctx, record, request.members)
    if request.dry_run:
        return DevResult(record, commands, servers.running(record))

    serving = Serving(ctx, record, watcher or Watcher(), detach=request.detach)
    running: list[str] = []
    try:
        with serving:
            # This is not the set's lock, so that a hook can start the servers.
            with locks.hold(servers.lock_file(record), create=True):
                running = [
                    name for name in servers.running(record) if record.member(name) in commands
                ]
                due = {
                    member: each for member, each in commands.items() if member.name not in running
                }
                with on_failure("Nothing was started."):
                    _check(ctx, record, list(due))
                for name in running:
                    ctx.events.note(f"{name}: its server is running already")
                _warn_of_old_commands(ctx, record, commands, running)
                if due:
                    _catch_up(ctx, record, list(due))
                    serving.start(due)
            if due:
                serving.watch()
    except KeyboardInterrupt:
        return DevResult(record, commands, running, interrupted=True)
    failure = combine(serving.failures) if serving.failures else None
    return DevResult(record, commands, running, failure)


def _commands(ctx: Context, record: Record, named: Sequence[str]) -> dict[Member, str]:
    members = lookup.writable_named(record, named)
    if not members:
        hint = f"make one writable: {text.command('add', record.host, '--set', record.name)}"
        raise UsageError(f"'{record.name}' has only read-only references", hint)
    lookup.require_healthy(record, members)
    configs = dict(zip(members, ctx.configs_of(members), strict=True))
    templates = {member: servers.command_in(config) for member, config in configs.items()}

    turned_off = [member for member in members if servers.is_turned_off(configs[member])]
    if turned_off and (named or turned_off == members):
        message = f"poly.dev is off for {text.listing(member.name for member in turned_off)}"
        raise UsageError(message, "this shows where it is set: git poly config")
    without = [member for member in members if not templates[member] and member not in turned_off]
    guesses = {member: dev_guess.guess(member.path) for member in without}
    guessed = {member: guess for member, guess in guesses.items() if guess}
    if without and (named or not any(templates.values())):
        suggested = guessed or dict.fromkeys(without, _UNKNOWN_COMMAND)
        lines = [_config_line(member, command) for member, command in suggested.items()]
        first = "judging by the files, this would do:" if guessed else "name the command:"
        message = f"poly.dev is not set for {text.listing(member.name for member in without)}"
        raise UsageError(message, "\n".join([first, *lines]))
    for member, guess in guessed.items():
        line = _config_line(member, guess)
        ctx.events.note(f"{member.name} has no poly.dev; if it has a server, try: {line}")

    return {
        member: _filled_in(record, member, template)
        for member, template in templates.items()
        if template
    }


def _config_line(member: Member, command: str) -> str:
    return text.git_command(member.clone, "config", "poly.dev", command)


def _filled_in(record: Record, member: Member, template: str) -> str:
    if not member.port:
        by_hand = text.command("run", "--set", record.name, "-r", member.name, "--", "COMMAND")
        message = f"'{record.name}' was not made by git poly, so it has no ports"
        raise RefusedError(message, f"run a server on a port of your choice: {by_hand}")
    try:
        return env_values.filled_in(template, record, member, is_command=True)
    except NoPortError as error:
        message = f"{member.name}: poly.dev has {{port:{error.repo}}}, but {error}"
        add = text.command("add", error.repo, "--set", record.name)
        raise UsageError(message, f"correct the name, or add that repo: {add}") from None


def _warn_of_old_commands(
    ctx: Context, record: Record, commands: dict[Member, str], running: Sequence[str]
) -> None:
    for member, command in commands.items():
        last = servers.last_run(record, member) if member.name in running else None
        if last and last.command != command:
            ctx.events.warn(
                f"{member.name}: poly.dev has changed since its server started; "
                f"to use the new command, first run: {text.command('stop', record.name)}"
            )


def _check(ctx: Context, record: Record, members: list[Member]) -> None:
    sandbox_choice.with_sandbox(ctx, record)
    catch_up = wires.catch_up_command(record)
    for member in members:
        if ctx.trust().is_stranger(member):
            hint = f"after reading it: {catch_up} --trust"
            raise RefusedError(f"{member.name}: its code is from a fork", hint)
        # Whatever has the port would be taken for our server.
        if member.port and servers.answers(member.port):
            hint = f"end that program; this shows it: lsof -i :{member.port}"
            raise RefusedError(f"{member.name}: its port, {member.port}, is in use", hint)


def _catch_up(ctx: Context, record: Record, members: list[Member]) -> None:
    """Put undone wires back, and warn of whatever else keeps a server from the set's own code."""
    rewiring.put_back(ctx, record)
    catch_up = wires.catch_up_command(record)
    for member in members:
        if setup_state.is_stale(record, member) and not wires.read(record, member).doubt:
            ctx.events.warn(f"{member.name} is not fully installed; fix that: {catch_up}")
    for warning in wires.warnings_before_running(record, members):
        ctx.events.warn(warning)
