"""Knowing, without reading them, which files are still just as our checkout wrote them.

A copy of the index is kept from the moment a checkout ends. Any later write, chmod, link or
rename gives an inode a change time after that moment. That is finer than git's own test, which
on most builds counts whole seconds, and so must hash every file of a fresh checkout.
"""

import os
import sys
import time
from os.path import join

from gitpolytree import files, process
from gitpolytree.config.settings import Config, xdg
from gitpolytree.git import checkout, layout
from gitpolytree.model import Member
from gitpolytree.provision.rebuildable import DEPENDENCY_FOLDERS

SMALLEST_INDEX = 16_000  # about 200 files; below that, the checks cost more than they save
_UNSUITABLE = ("core.sparsecheckout", "core.splitindex", "core.ignorestat", "core.fsmonitor")
_FILE_CLOCK = 5  # CLOCK_REALTIME_COARSE
_SECOND = 10**9


def conditions(member: Member, config: Config) -> str | None:
    """All that shapes a checkout apart from its commit; None if we cannot vouch for one."""
    if sys.platform != "linux" or member.reference or "attr.tree" in config.git:
        return None
    if any(map(config.git_flag, _UNSUITABLE)):
        return None
    default = join(xdg("CONFIG", ".config"), "git", "attributes")
    own = os.path.expanduser(config.git.get("core.attributesfile", default))
    attributes = (
        join(layout.common_dir(member.source), "info/attributes"),
        own,
        "/etc/gitattributes",
    )
    return ascii(
        [files.umask(), checkout.shaping_options(config.git), *map(files.read_bytes, attributes)]
    )


class Stamp:
    def __init__(self, member_state: str) -> None:
        self.index = join(member_state, "pristine-index")
        self._mark = join(member_state, "pristine-conditions")  # its time is the checkout's end

    @property
    def conditions(self) -> str:
        return files.read_text(self._mark)

    def take(self, member: Member, config: Config) -> None:
        """Call when the checkout has ended, before anything else may write to it."""
        source = join(layout.require_git_dir(member.path), "index")
        found = os.stat(source)
        ended = found.st_mtime_ns
        precise = ended % _SECOND and abs(time.time_ns() - ended) < 600 * _SECOND
        if (
            found.st_size < SMALLEST_INDEX
            or not precise
            or not (text := conditions(member, config))
        ):
            return
        files.write(self.index, files.read_bytes(source) or b"")
        os.utime(self.index, ns=(ended, ended + 2 * _SECOND))  # so that git trusts every entry
        files.write(f"{self._mark}.new", text)
        os.utime(f"{self._mark}.new", ns=(ended, ended))
        # A write in the same tick of the clock would not count as later.
        for _ in range(20):
            if time.clock_gettime_ns(_FILE_CLOCK) > ended:
                os.rename(f"{self._mark}.new", self._mark)
                return
            time.sleep(0.001)

    def touched(self, worktree: str) -> list[str] | None:
        """What has changed since, and the dependency folders, unentered. None if unknown."""
        names = [word for name in sorted(DEPENDENCY_FOLDERS) for word in ("-o", "-name", name)]
        argv = ["find", ".", "-type", "d", "(", "-name", ".git", *names, ")", "-prune", "-print0"]
        argv += ["-o", "-cnewer", self._mark, "-print0"]
        result = process.run(argv, cwd=worktree, env={"LC_ALL": "C"})
        return None if result.code else [path[2:] for path in result.fields if path != "."]

    def vouches_for(self, worktree: str) -> bool:
        """Whether the index and the tracked files present are unchanged, with no submodule."""
        kept = files.read_bytes(self.index) if self.conditions else None
        # Index versions 2 and 3 spell each path out.
        if (
            not kept
            or kept[7] > 3
            or kept != files.read_bytes(join(layout.require_git_dir(worktree), "index"))
        ):
            return False
        touched = self.touched(worktree)
        if touched is None or len(touched) > 200:
            return False
        entered = (p for p in touched if os.path.basename(p) in DEPENDENCY_FOLDERS)
        marks = [*(f"{path}\0" for path in touched), *(f"{path}/" for path in entered)]
        return not any(p.endswith("/.git") for p in touched) and not any(
            os.fsencode(m) in kept for m in marks
        )
