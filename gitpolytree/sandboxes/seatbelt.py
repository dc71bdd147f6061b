"""The `os` sandbox on macOS. It has no mounts, so a stand-in for git picks the private folders."""

import os
import shlex

from gitpolytree import files, process
from gitpolytree.errors import NotFoundError
from gitpolytree.model import Launch
from gitpolytree.sandboxes.base import Box, proxy_variables

_PROGRAM = "/usr/bin/sandbox-exec"
_SYSTEM = """/usr /bin /sbin /System /Library/Apple /Library/Developer /Library/Frameworks
/Applications/Xcode.app /opt/homebrew /private/etc/ssl /private/etc/hosts /private/etc/passwd
/private/etc/resolv.conf /private/var/db/timezone /private/var/db/dyld /private/var/select"""
_SERVICES = """com.apple.system.opendirectoryd.libinfo com.apple.system.logger com.apple.logd
com.apple.system.notification_center com.apple.trustd.agent"""
_BASE = """\
(version 1)
(deny default)
(allow process-exec process-fork sysctl-read file-read-metadata pseudo-tty ipc-posix-sem)
(allow signal process-info* (target same-sandbox))
(allow file-read* (literal "/") (literal "/dev/random") (literal "/dev/urandom"))
(allow file-read* file-write* file-ioctl
  (literal "/dev/null") (literal "/dev/zero") (literal "/dev/tty") (literal "/dev/ptmx")
  (subpath "/dev/fd"))
(deny file-ioctl (ioctl-command TIOCSTI))"""


def _string(value: str) -> str:
    return '"' + value.replace("\\", "\\\\").replace('"', '\\"') + '"'


def profile(box: Box, tty: str | None) -> str:
    """A later rule overrides an earlier one, so parents come before what they hold."""
    rules = [
        _BASE,
        *(f"(allow mach-lookup (global-name {_string(name)}))" for name in _SERVICES.split()),
    ]
    rules += [f"(allow file-read* file-write* file-ioctl (literal {_string(tty)}))"] if tty else []
    rules += [f"(allow file-read* (subpath {_string(path)}))" for path in _SYSTEM.split()]
    rules += [f"(deny file-read-data (subpath {_string(path)}))" for path in box.private]
    rules += [
        f"(allow file-read* (subpath {_string(p)}))" for p in (*box.programs, f"{box.folder}/bin")
    ]
    for mount in box.ordered_mounts():
        path = _string(mount.path)
        rules.append(f"(allow file-read* (subpath {path}))")
        rules.append(f"({'allow' if mount.writable else 'deny'} file-write* (subpath {path}))")
        rules.append(f"(deny file-write-unlink (literal {path}))")
    rules.append("(deny file-link)")  # a hard link would give a read-only file a writable name
    if box.network == "open":
        rules.append(
            '(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))'
        )
        rules.append('(allow network-bind network-inbound (local ip "*:*"))')
    elif box.proxy:
        rules.append(f'(allow network-outbound (remote ip "localhost:{box.proxy.port}"))')
    return "\n".join(rules) + "\n"


def git_stand_in(box: Box, real_git: str) -> str:
    cases = "".join(
        f"{shlex.quote(worktree)}/*) export GIT_DIR={shlex.quote(folder)} "
        f"GIT_WORK_TREE={shlex.quote(worktree)} ;;\n"
        for worktree, folder in sorted(box.git_dirs.items(), reverse=True)
    )
    return (
        "#!/bin/sh\n"
        'while [ "$1" = -C ]; do cd "$2" || exit 128; shift 2; done\n'
        f'case "$(pwd -P)/" in\n{cases}esac\n'
        f'exec {shlex.quote(real_git)} "$@"\n'
    )


class Seatbelt:
    def check(self) -> None:
        if not process.which(_PROGRAM):
            raise NotFoundError(
                f"the os sandbox needs {_PROGRAM}", "use --sandbox docker or podman"
            )

    def wrap(self, box: Box, launch: Launch, terminal: bool) -> Launch:
        stand_in = os.path.join(box.folder, "bin", "git")
        files.refresh(stand_in, git_stand_in(box, process.which("git") or "git"), 0o755)
        env = {
            "PATH": f"{os.path.dirname(stand_in)}:{os.environ.get('PATH', '')}",
            "TMPDIR": box.home,
        }
        env |= proxy_variables(box.proxy.port) if box.proxy else {}
        rules = profile(box, os.ttyname(0) if terminal else None)
        return launch._replace(
            argv=[_PROGRAM, "-p", rules, *launch.argv], env={**env, **launch.env}
        )
