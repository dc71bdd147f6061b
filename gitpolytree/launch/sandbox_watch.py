"""What goes on outside while an agent works in a sandbox: its reports come out, and bases go in."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from gitpolytree.errors import EXPECTED, explain
from gitpolytree.events import Events
from gitpolytree.launch import reporting
from gitpolytree.launch.collect import bring_back_commits
from gitpolytree.sandboxes import member_mounts
from gitpolytree.sandboxes.reports import Channel, Report
from gitpolytree.sets import lookup
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Health, Record
from gitpolytree.sets.running_agents import AgentState

_REPORT_SECONDS = 0.03
_BASE_SECONDS = 2


class _HeldBack(Events):
    """The agent has the terminal, so warnings wait until it exits."""

    def __init__(self) -> None:
        self.warnings: dict[str, None] = {}

    def warn(self, text: str) -> None:
        self.warnings[text] = None


@contextmanager
def watching(ctx: Context, record: Record, channel: Channel) -> Iterator[None]:
    held_back = _HeldBack()
    ended = threading.Event()
    own_ctx = Context(ctx.cwd, held_back)
    thread = threading.Thread(target=_watch, args=[own_ctx, record, channel, ended], daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()
        for warning in held_back.warnings:
            ctx.events.warn(warning)


def _watch(ctx: Context, record: Record, channel: Channel, ended: threading.Event) -> None:
    bases_are_from = time.monotonic()
    while not ended.wait(_REPORT_SECONDS):
        try:
            for report in channel.waiting():
                _receive(ctx, record, report)
        except EXPECTED as error:
            ctx.events.warn(f"a report from the sandbox was lost: {explain(error)}")

        if time.monotonic() > bases_are_from + _BASE_SECONDS:
            bases_are_from = time.monotonic()
            with suppress(*EXPECTED):  # a member may be in the middle of being removed
                _refresh_bases(record)


def _receive(ctx: Context, record: Record, report: Report) -> None:
    record = lookup.reload(ctx, record) or record
    try:
        bring_back_commits(ctx, record)  # so that the checkpoint has them
    except EXPECTED as error:
        ctx.events.warn(explain(error).message)
    reporting.receive_hook(ctx, record, os.getpid(), AgentState(report.state), report.hook_input)


def _refresh_bases(record: Record) -> None:
    for member in record.writable:
        if member.health() is Health.OK:
            member_mounts.refresh_bases(member, record.paths.member(member.name))
