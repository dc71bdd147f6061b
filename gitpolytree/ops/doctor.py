"""Check what the commands need, and name the fix for each finding."""

import os
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from gitpolytree import files, process, text
from gitpolytree.agents import table as agents
from gitpolytree.config import repos
from gitpolytree.errors import InterruptError, PolyError
from gitpolytree.git import layout, remote
from gitpolytree.git import run as git_run
from gitpolytree.model import Member, Record, Repo
from gitpolytree.ops import boxes, lookup, provisioning, repair, setup
from gitpolytree.ops.context import Context
from gitpolytree.ops.remove import LARGE_TRASH
from gitpolytree.provision import installers, state
from gitpolytree.sets.bases import RepoView
from gitpolytree.sets.trash import entry as entries
from gitpolytree.terminals import table as terminals


class Finding(NamedTuple):
    level: str  # ok, note, problem or fixed
    subject: str
    message: str
    fix: str = ""


Findings = Iterator[Finding]


def _guarded(subject: str, findings: Findings) -> list[Finding]:
    """A check that fails is a finding, and the others still run."""
    found: list[Finding] = []
    try:
        for finding in findings:
            found.append(finding)
    except InterruptError:
        raise
    except PolyError as error:
        found.append(
            Finding("problem", subject, error.message.removeprefix(f"{subject}: "), error.hint)
        )
    return found


def _git() -> Findings:
    version = git_run.version()
    shown = ".".join(map(str, version))
    if version < git_run.OLDEST_VERSION:
        yield Finding("problem", "git", f"{shown} is too old", "install git 2.38 or newer")
    else:
        yield Finding("ok", "git", shown)


def _config(ctx: Context) -> Findings:
    root = ctx.store.root
    if not os.access(next(filter(os.path.exists, files.ancestors(root))), os.W_OK):
        yield Finding(
            "problem", "config", f"{root} cannot be written", "git config --global poly.root DIR"
        )
    repos.require_distinct(repos.configured(ctx.config))
    for group in ctx.config.subjects("group"):
        repos.select(ctx.config, f"@{group}")
    if terminal := terminals.lookup(ctx.config.get("terminal")):
        terminals.require(terminal)
    yield Finding("ok", "config", f"sets live in {files.shorten(root)}")
    if not repos.configured(ctx.config):
        yield Finding(
            "note",
            "config",
            "no repos are configured, so those near the current folder are used",
            "git poly init DIR",
        )


def _repos(ctx: Context, network: bool) -> Findings:
    views: list[RepoView] = []

    def look(repo: Repo) -> Findings:
        repo = repos.checked(repo)
        config = ctx.config_of(repo)
        provisioning.check_settings(config)
        views.append(view := RepoView(repo, config, None))
        yield Finding(
            "ok", repo.name, f"{files.shorten(repo.path)}, from {view.base()[0].split('/', 2)[-1]}"
        )
        for installer in installers.detect(repo.path) if config.get("install") == "auto" else ():
            if not process.which(installer.tool):
                yield Finding(
                    "note",
                    repo.name,
                    f"it has {installer.lockfile}, but no {installer.tool}",
                    f"install {installer.tool}",
                )

    for repo in repos.known(ctx.config):
        yield from _guarded(repo.name, look(repo))
    calls = [
        remote.ask_default_branch(v.name, v.path, v.remote) for v in views if v.remote and network
    ]
    for call, result in zip(
        calls, remote.run_calls(calls, ctx.network_jobs, ctx.events), strict=True
    ):
        if result.code:
            message = remote.unreachable(call, result, "").message.removeprefix(f"{call.name}: ")
            yield Finding(
                "problem",
                call.name,
                message,
                "check the network and your login: "
                f"{text.git_command(call.cwd, 'fetch', call.remote)}",
            )


def _agents(ctx: Context) -> Findings:
    config = ctx.config
    if config.get("agent") and config.get("sandbox") not in boxes.CONTAINERS:
        agents.choose(config, config.get("agent"), must_exist=True)
    present = list(agents.installed(config))
    if not present:
        yield Finding(
            "note", "agents", "none is installed", f"install one of {', '.join(agents.BUILT_IN)}"
        )
    for agent in present:
        on_disk = any(os.path.exists(agents.login_path(agent, name)) for name in agent.login_files)
        if on_disk or agents.login_variables(agent) or not agent.login_files:
            yield Finding(
                "ok", agent.name, "installed" + (", with a login" if agent.login_files else "")
            )
        else:
            yield Finding(
                "note",
                agent.name,
                "no login was found, though a keychain may hold one",
                f"run {agent.cmd[0]} once, and log in",
            )


def _tools() -> Findings:
    for program, purpose in (
        ("gh", "pull requests on GitHub"),
        ("glab", "merge requests on GitLab"),
        ("tmux", "teams"),
    ):
        if not process.which(program):
            yield Finding(
                "note", program, f"not installed; it is for {purpose}", f"install {program}"
            )
    if not process.which("man") or process.run(["man", "-w", "git-poly"]).code:
        yield Finding(
            "note",
            "manual",
            "`git help poly` will not find it",
            "git poly setup, and keep an empty entry in MANPATH",
        )
    places = [place for place in setup.links() if "/man/" not in place]
    if not any(map(os.path.exists, places)):
        yield Finding("note", "completion", "not set up", "git poly setup")


def _sandbox(ctx: Context, records: Sequence[Record]) -> Findings:
    from gitpolytree.sandboxes import proxy
    from gitpolytree.sandboxes.container import Container

    usable = [repo for repo in repos.known(ctx.config) if layout.git_dir(repo.path)]
    configs = [ctx.config, *ctx.configs_of(usable)]
    wanted = {*(c.get("sandbox") for c in configs), *(r.sandbox or "none" for r in records)} - {
        "none"
    }
    for kind in sorted(wanted | {"os"}):
        try:
            (backend := boxes.make_backend(kind)).check()
            if isinstance(backend, Container):
                backend.image(
                    ctx.config,
                    [ctx.store.root, *(repo.path for repo in usable)],
                    ctx.events,
                    build=False,
                )
            yield Finding("ok", "sandbox", f"{kind} works here")
        except PolyError as error:
            yield Finding(
                "problem" if kind in wanted else "note", "sandbox", error.message, error.hint
            )
    networks = {config.get("network") for config in configs} - {"open"}
    if "allow" in networks:
        proxy.check(ctx.config.all("allowHost"))
    if networks and not wanted:
        yield Finding(
            "note",
            "sandbox",
            "poly.network has no effect without one",
            "git config --global poly.sandbox os",
        )


def _member(
    ctx: Context, record: Record, member: Member, hints: Sequence[str], fix: bool
) -> Findings:
    def mend(problem: str, action: Callable[[], object]) -> Finding:
        if fix:
            action()
        return Finding(
            "fixed" if fix else "problem", subject, problem, "" if fix else "git poly doctor --fix"
        )

    subject, health = f"{record.name}/{member.name}", layout.health(member.path)
    if health == "ok" and layout.git_dir(member.source):
        if state.is_stale(record, member):
            yield Finding(
                "note",
                subject,
                "its set-up is unfinished or out of date",
                text.command("link", record.name),
            )
    elif health != "missing" and (clone := repair.find_clone(ctx, member, hints)):
        moved = (
            f"its clone moved to {files.shorten(clone)}"
            if clone != member.source
            else "the set's folder moved"
        )
        yield mend(moved, lambda: repair.reconnect(ctx, record, member, clone))
    elif health != "missing" or not layout.git_dir(member.source):
        give_up = text.command("rm", "--force", record.name, "-r", member.name)
        yield Finding(
            "problem",
            subject,
            f"its clone, {files.shorten(member.source)}, is gone or has forgotten it",
            f"say where it is now: git poly doctor --fix PATH\nor give the member up: {give_up}",
        )
    elif found := repair.find_worktree(ctx, record, member, hints):
        yield mend(
            f"its worktree moved to {files.shorten(found)}",
            lambda: repair.move_back(ctx, record, member, found),
        )
    else:
        again = text.command("new", record.name, "--no-launch")
        yield Finding(
            "problem",
            subject,
            "its worktree is gone",
            f"if it moved: git poly doctor --fix PATH\nor make it again: {again}",
        )


def _set(ctx: Context, record: Record, hints: Sequence[str], fix: bool) -> Findings:
    if record.folder in ctx.store.interrupted():
        yield Finding(
            "fixed" if fix else "problem",
            record.name,
            "a change to it was cut short",
            "" if fix else "git poly doctor --fix",
        )
        if not fix:
            return
    elif ctx.store.is_changing(record.folder):
        return
    with ctx.changing(record.folder, dry_run=not fix):
        for member in record.members:
            if (now := ctx.store.load(record.folder)) and now.member(member.name):
                yield from _member(ctx, now, member, hints, fix)


def _trash(ctx: Context) -> Findings:
    stowed, problems = entries.stowed(ctx.store)
    yield from (Finding("problem", "trash", problem.message, problem.hint) for problem in problems)
    size = files.disk_usage(ctx.store.path("trash"))
    message = f"{text.count(len(stowed), 'removal')}, {text.size(size)}"
    yield (
        Finding("note", "trash", message, "git poly prune --trash")
        if size >= LARGE_TRASH
        else Finding("ok", "trash", message)
    )


def doctor(ctx: Context, hints: Sequence[str], fix: bool, network: bool) -> list[Finding]:
    """`hints` are folders in which to look for what has moved."""
    findings = _guarded("git", _git()) + _guarded("config", _config(ctx))
    try:
        records, unreadable = lookup.recorded(ctx)
    except PolyError:  # the config cannot be read, which is already reported
        return findings
    findings += [
        Finding("problem", name, error.message, error.hint) for name, error in unreadable.items()
    ]
    for record in records:
        findings += _guarded(record.name, _set(ctx, record, hints, fix))
    checks = {"repos": _repos(ctx, network), "agents": _agents(ctx), "tools": _tools()}
    checks |= {"sandbox": _sandbox(ctx, records), "trash": _trash(ctx)}
    return findings + [
        finding for subject, check in checks.items() for finding in _guarded(subject, check)
    ]
