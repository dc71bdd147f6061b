"""Checks of the configuration, and of each repo and its remote."""

import os
import shutil

from gitpolytree import files, text
from gitpolytree.config import repos
from gitpolytree.config.repos import Repo
from gitpolytree.diagnosis.finding import Finding, Findings, Level, guarded
from gitpolytree.git import remote
from gitpolytree.git.remote import Call
from gitpolytree.provision import checks, installers
from gitpolytree.removal import shared_hooks
from gitpolytree.sets.context import Context
from gitpolytree.sets.repo_view import RepoView
from gitpolytree.terminals import registry as terminals


def config(ctx: Context) -> Findings:
    root = ctx.store.root
    nearest_existing = next(path for path in files.ancestors(root) if os.path.exists(path))
    if not os.access(nearest_existing, os.W_OK):
        fix = "git config --global poly.root DIR"
        yield Finding(Level.PROBLEM, "config", f"{root} cannot be written", fix)

    configured = repos.configured(ctx.config)
    repos.require_distinct(configured)
    for group in ctx.config.subjects("group"):
        repos.select(ctx.config, f"@{group}")
    if terminal := terminals.lookup(ctx.config.get("terminal")):
        terminals.require(terminal)

    yield Finding(Level.OK, "config", f"sets live in {files.shorten(root)}")
    if not configured:
        message = "no repos are configured, so those near the current folder are used"
        yield Finding(Level.NOTE, "config", message, "git poly init DIR")


def every_repo(ctx: Context, *, network: bool) -> Findings:
    calls: list[Call] = []
    for repo in repos.known(ctx.config):
        yield from guarded(repo.name, _one_repo(ctx, repo, calls))
    if not network:
        return

    for answer in remote.run_calls(calls, ctx.network_jobs, ctx.events):
        if answer.result.code:
            call = answer.call
            message = remote.unreachable(answer, "").message.removeprefix(f"{call.name}: ")
            fetch = text.git_command(call.git.folder, "fetch", call.remote)
            fix = f"check the network and your login: {fetch}"
            yield Finding(Level.PROBLEM, call.name, message, fix)


def _one_repo(ctx: Context, configured: Repo, calls: list[Call]) -> Findings:
    """This adds to `calls` the one that tries its remote."""
    repo = repos.checked(configured)
    settings = ctx.config_of(repo)
    checks.check_settings(settings)
    view = RepoView(ctx, repo)
    if view.remote:
        calls.append(remote.ask_default_branch(repo.name, view.git, view.remote))
    base = view.base().ref.split("/", 2)[-1]
    yield Finding(Level.OK, repo.name, f"{files.shorten(repo.path)}, from {base}")

    if settings.get("install") == "auto":
        for installer in installers.detect(repo.path):
            if not shutil.which(installer.tool):
                message = f"it has {installer.lockfile}, but no {installer.tool}"
                yield Finding(Level.NOTE, repo.name, message, f"install {installer.tool}")

    for hook, target in shared_hooks.dangling(repo.path, settings, ctx.store.root):
        message = (
            f"its git hook {files.shorten(hook)} points to {files.shorten(target)}, which is gone"
        )
        fix = f"install the hooks again from {files.shorten(repo.path)}, or delete that one"
        yield Finding(Level.PROBLEM, repo.name, message, fix)
