"""The program that git outside runs as a hook of a sandboxed set. It runs the real hooks inside.

They get a git dir that is made for this one run, and shows what the git outside is about to
commit. The agent's own git dir is not touched. What a hook stages, and the message, come back.
"""

import os
import re
import sys
from os.path import join

from gitpolytree import files, locks, process
from gitpolytree.config.keys import Sandbox
from gitpolytree.errors import EXPECTED, PolyError, RefusedError, explain
from gitpolytree.events import Events
from gitpolytree.git import handle, refs, sandboxed
from gitpolytree.launch.sandbox_session import SandboxSession
from gitpolytree.process import Launch
from gitpolytree.sandboxes import collecting, confined, member_mounts, user_hooks
from gitpolytree.sandboxes.base import Mount
from gitpolytree.sets import lookup, sandbox_state
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Health, Member, Record
from gitpolytree.sets.sandbox_state import Activity

_WITH_A_MESSAGE = ("prepare-commit-msg", "commit-msg")
_MESSAGE = "COMMIT_EDITMSG"
_SWITCHES = ("SKIP", "HUSKY", "LEFTHOOK", "LEFTHOOK_EXCLUDE")  # how people turn single hooks off
_LOGIN_IN_A_URL = re.compile(r"(?<=://)[^/]*@")
_NOT_FOUND = 127

# Runs a hook. If that changes what is staged, the file $0 names a commit of the new state.
_NOTING_WHAT_IS_STAGED = """\
before=$(git write-tree)
"$@"
code=$?
after=$(git write-tree)
[ "$before" = "$after" ] || git commit-tree -m staged "$after" >"$0" || exit
exit $code
"""


class _ToGit(Events):
    def warn(self, text: str) -> None:
        print(f"git poly: {text}", file=sys.stderr)


class _HookSession(SandboxSession):
    """Only one member can be written, and git sees it through the folder `scratch`."""

    def __init__(
        self, ctx: Context, record: Record, kind: Sandbox, member: Member, index: str | None
    ) -> None:
        super().__init__(ctx, record, kind)
        self._member = member._replace(untrusted=True)
        self._git = self._member.git.with_index(index) if index else self._member.git
        self._paths = record.paths.member(member.name)
        self._scratch = join(self._paths.sandbox, f"hook-{os.urandom(6).hex()}")
        self._private = join(self._scratch, "git")
        self._index = index

    def _before_entering(self) -> None:
        """The git outside is in the middle of a command, so no commits are brought back now."""

    def _member_mounts(self, others: Activity) -> list[Mount]:
        member = self._member
        config = self._ctx.config_of(member)
        mounts = member_mounts.prepare_for_hook(
            member, self._paths, config, self._scratch, self._index
        )
        for other in self._record.members:
            if other.name != member.name and other.health() is Health.OK:
                mounts.append(Mount(other.path))
        return mounts

    def _after_leaving(self) -> None:
        is_busy = sandbox_state.activity(self._record).anything
        collecting.disable_nested_repos(
            self._member, self._paths, self._ctx.events, is_busy=is_busy
        )
        if confined.read(self._private, "refs/stash"):
            self._ctx.events.warn(f"a hook left a stash, which is kept in {self._private}")
        else:
            files.remove_tree(self._scratch)

    def run(self, event: str, args: list[str]) -> int:
        staged = join(self._private, "staged")
        argv = [user_hooks.runner(self._private, event), *args]
        if event == "pre-commit":
            argv = ["sh", "-c", _NOTING_WHAT_IS_STAGED, staged, *argv]
        elif event == "pre-push":
            argv = [_LOGIN_IN_A_URL.sub("", word) for word in argv]
        elif event in _WITH_A_MESSAGE:
            argv[1] = join(self._private, _MESSAGE)

        env = self._record.environment(self._member) | {"GIT_EDITOR": ":"}
        env |= {name: os.environ[name] for name in _SWITCHES if name in os.environ}
        launch = self.wrap(Launch(argv, env, self._member.path))
        if event in _WITH_A_MESSAGE:
            confined.write(self._private, _MESSAGE, files.read_text(args[0]))

        code = process.attach(launch.argv, cwd=launch.cwd, env=launch.env, inherit=launch.inherit)
        if code == _NOT_FOUND:
            self._ctx.events.warn(
                f"the {event} hook ran in the set's sandbox; "
                "if it lacks a program there, name that in poly.sandboxRead or add it to the image"
            )
        if event in _WITH_A_MESSAGE:
            files.write(os.path.abspath(args[0]), confined.read(self._private, _MESSAGE))
        if commit := confined.read(self._private, "staged").strip():
            self._stage(commit)
        return code

    def _stage(self, commit: str) -> None:
        if not refs.OBJECT_ID.fullmatch(commit):
            raise PolyError("what the hook staged cannot be read")
        incoming = join(self._scratch, "incoming")
        confined.link_objects(self._private, incoming)
        clone = self._member.clone_git
        on_host = refs.commit_of(self._git, "HEAD") or ""
        sandboxed.import_commit(clone, incoming, commit, [on_host])
        if not sandboxed.stage_tree(self._git, commit):
            raise RefusedError("the hook staged a submodule, which a sandbox may not add")


def _relay(cwd: str, set_name: str, member_name: str, kind: str, event: str, *args: str) -> int:
    index = os.environ.get("GIT_INDEX_FILE")
    handle.scrub_environment()
    os.environ.pop(locks.CALLED_BY_US, None)  # we wait only for locks that our caller lacks

    ctx = Context(cwd, _ToGit())
    record = lookup.find(ctx, set_name)
    member = record.member(member_name)
    if not member or not os.path.samefile(".", member.path):
        return 0  # git has gone into a submodule, and these are not its hooks
    index = os.path.abspath(index) if index else None
    with _HookSession(ctx, record, Sandbox(kind), member, index) as session:
        return session.run(event, list(args))


def main() -> None:
    try:
        sys.exit(_relay(*sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(1)
    except EXPECTED as error:
        sys.exit(f"git poly: a hook could not run in the set's sandbox: {explain(error)}")


if __name__ == "__main__":
    main()
