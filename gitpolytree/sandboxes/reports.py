"""The one channel out of a sandbox, which carries an agent's state and nothing else.

A report is a file that is named after the state, and holds what the agent's hook was given. Files
work with every engine, also where containers run in a virtual machine and sockets do not.
"""

import os
import re
from collections.abc import Iterator
from os.path import join
from typing import NamedTuple

from gitpolytree import files
from gitpolytree.sandboxes import confined
from gitpolytree.sandboxes.base import Mount

_NAME = re.compile(r"(working|waiting|done)\.\d+")

# It waits until its file has been taken, so that the checkpoint comes before the agent's next step.
_STAND_IN = """\
#!/bin/sh
case "$1 $2" in
"report working" | "report waiting" | "report done") ;;
*)
    echo "git poly: in a sandbox there is only 'git poly report STATE'; use plain git" >&2
    exit 2
    ;;
esac
reports=${0%/*}/../reports
if [ "$3" = --hook ]; then cat; fi >"$reports/draft.$$" || exit
mv "$reports/draft.$$" "$reports/$2.$$" || exit
tries=6000
while [ -e "$reports/$2.$$" ]; do
    [ $((tries -= 1)) -gt 0 ] || exit
    sleep 0.02
done
"""


class Report(NamedTuple):
    state: str
    hook_input: bytes


class Channel:
    def __init__(self, folder: str) -> None:
        self._folder = folder
        self.bin = join(folder, "bin")
        self.program = join(self.bin, "git-poly")
        self._reports = join(folder, "reports")

    def open(self) -> list[Mount]:
        files.write(self.program, _STAND_IN, mode=0o700)
        os.makedirs(self._reports)
        return [Mount(self.bin), Mount(self._reports, writable=True)]

    def close(self) -> None:
        files.remove_tree(self._folder)

    def waiting(self) -> Iterator[Report]:
        """Each sender is let go on when the caller asks for the next report."""
        for name in files.names_in(self._reports):
            if match := _NAME.fullmatch(name):
                try:
                    yield Report(match[1], os.fsencode(confined.read(self._reports, name)))
                finally:
                    confined.remove(self._reports, name)
