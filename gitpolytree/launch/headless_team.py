"""Running a team's agents all at once without terminals, and keeping what each one said."""

import os
import time
from collections.abc import Sequence
from typing import NamedTuple

from gitpolytree import files, parallel, process
from gitpolytree.errors import PolyError, combine
from gitpolytree.launch import windows
from gitpolytree.launch.options import LaunchOptions
from gitpolytree.process import Launch
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Record


class HeadlessRun(NamedTuple):
    set: str
    code: int
    output: str  # the file that holds it


class TeamOutcome(NamedTuple):
    runs: list[HeadlessRun]
    failure: PolyError | None  # why some could not start


def run(
    ctx: Context, records: Sequence[Record], options: LaunchOptions, *, setup: bool
) -> TeamOutcome:
    """One that cannot start does not stop the others."""
    options = options._replace(only_if_first=True)
    run_name = f"{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}"

    def prepare(record: Record) -> Launch | None:
        ready = windows.ready_if_idle(ctx, record, options, setup=setup)
        return windows.link_command(ctx, ready, options)[1] if ready else None

    prepared = parallel.for_each(prepare, records, jobs=1)  # one by one, as this may ask
    launches = {name: launch for name, launch in prepared.done.items() if launch}

    def run_one(record: Record) -> HeadlessRun:
        launch = launches[record.name]
        path = os.path.join(ctx.store.ensure(_runs_folder(record)), run_name)
        ctx.events.note(f"{record.name} has started; its output goes to {files.shorten(path)}.log")
        with open(f"{path}.log", "wb") as log:
            result = process.run(
                launch.argv, cwd=launch.cwd, stdout=log, merge_stderr=True, own_session=True
            )
        if os.path.exists(f"{path}.log"):  # the agent may have removed its set
            files.write(f"{path}.code", f"{result.code}\n")
        return HeadlessRun(record.name, result.code, f"{path}.log")

    starting = [record for record in records if record.name in launches]
    results = parallel.for_each(run_one, starting, jobs=len(starting))
    errors = [*prepared.failed.values(), *results.failed.values()]
    return TeamOutcome(list(results.done.values()), combine(errors) if errors else None)


def _runs_folder(record: Record) -> str:
    return os.path.join(record.paths.state, "headless")
