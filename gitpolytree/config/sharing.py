"""What may pass between machines in a team's file: which keys, and which URLs."""

import re

from gitpolytree.config.keys import ValueKind
from gitpolytree.config.settings import Setting

# Each user has to grant these for themselves.
_CONSENT = ("trust", "agentCommits")
# These name the remotes of one clone, which another does not have.
_OF_ONE_CLONE = ("remote", "pushRemote")

_WITH_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+.-]*)://(?:([^/]*)@)?([^/]*)(.*)", re.S)
_LIKE_SCP = re.compile(r"(?:([^/]*)@)?(\[[^/\]]+\]|[^/:@]+):(.+)", re.S)
_SSH_SCHEMES = ("ssh", "git+ssh", "ssh+git")
_SCHEMES = ("https", "http", "git", "file", *_SSH_SCHEMES)


def why_not_shared(setting: Setting) -> str | None:
    """The reason why a setting neither leaves a machine nor is taken from another."""
    key = setting.key
    if key.name in _CONSENT:
        return "trust is for each user to give"
    if key.name in _OF_ONE_CLONE:
        return "it names a remote of one clone"
    is_path = key.kind is ValueKind.NAME_OR_PATH and setting.value.startswith("/")
    if key.kind is ValueKind.PATH or is_path:
        return "it is a path on one machine"
    return None


def without_credentials(url: str) -> str:
    """An ssh user such as `git` is part of the address. Over HTTP, a user is often a token."""
    if match := _WITH_SCHEME.fullmatch(url):
        scheme, login, host, path = match.groups()
        user = (login or "").partition(":")[0] if scheme.lower() in _SSH_SCHEMES else ""
        if scheme.lower() in ("http", "https"):
            path = re.split(r"[?#]", path)[0]
        return f"{scheme}://{user}@{host}{path}" if user else f"{scheme}://{host}{path}"
    if (match := _LIKE_SCP.fullmatch(url)) and match[1]:
        return f"{match[1].partition(':')[0]}@{match[2]}:{match[3]}"
    return url


def is_on_disk(url: str) -> bool:
    return url.startswith("file://") or not (
        _WITH_SCHEME.fullmatch(url) or _LIKE_SCP.fullmatch(url)
    )


def url_problem(url: str) -> str | None:
    """Why someone else's URL is not given to git. It continues "the URL ..."."""
    if not url.isprintable():
        return "has a control character"
    if re.match(r"[A-Za-z0-9+.-]*::", url):
        return "names a program for git to run"

    parts: list[str | None] = [url]
    if match := _WITH_SCHEME.fullmatch(url):
        if match[1] not in _SCHEMES:
            return "names a program for git to run"
        parts += [match[2], match[3]]
    elif match := _LIKE_SCP.fullmatch(url):
        parts += match.groups()
    if any(part.lstrip("[").startswith("-") for part in parts if part):
        return "has a part that begins with a dash"
    is_absolute = url.startswith(("/", "file:///")) and ".." not in url.split("/")
    if is_on_disk(url) and not is_absolute:
        return "is a relative path"
    return None


def same_repo(one: str, other: str) -> bool:
    """Whether two URLs lead to the same place, even if one is for ssh and one for HTTPS."""
    return _place(one) == _place(other)


def _place(url: str) -> str:
    if match := _WITH_SCHEME.fullmatch(url):
        url = match[3].partition(":")[0] + match[4]
    elif match := _LIKE_SCP.fullmatch(url):
        url = f"{match[2]}/{match[3].lstrip('/')}"
    return url.rstrip("/").removesuffix(".git").casefold()
