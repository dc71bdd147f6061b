"""The forge behind an ssh alias, such as the `work` in git@work:acme/api.git."""

import re
import shutil

from gitpolytree import process

_PUBLIC_FORGES = ("github.com", "gitlab.com")
_IP_ADDRESS = re.compile(r"[\d.]+|.*:.*")
_SECONDS = 5


def real_host(written: str) -> str:
    """The name under which gh and glab know the host."""
    if written in _PUBLIC_FORGES:
        return written
    host = _ask_ssh(written) or written
    for forge in _PUBLIC_FORGES:
        # ssh.github.com serves ssh on port 443. github.com-work is the usual form of an alias,
        # which a config that only git's own ssh command reads may define.
        if host in (forge, f"ssh.{forge}", f"altssh.{forge}") or host.startswith(f"{forge}-"):
            return forge
    # A company's forge may take ssh at another address than the one that its API has.
    if _IP_ADDRESS.fullmatch(host) or host.endswith(f"ssh.{written}"):
        return written
    return host


def _ask_ssh(alias: str) -> str | None:
    """`ssh -G` prints its settings for a host, and does not connect."""
    if not shutil.which("ssh"):
        return None
    try:
        result = process.run(["ssh", "-G", "--", alias], own_session=True, timeout=_SECONDS)
    except process.TimedOutError:
        return None
    found = re.search(r"^hostname (\S+)$", result.text, re.M)
    return found[1].lower() if found else None
