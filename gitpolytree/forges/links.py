"""The marked block in which each pull request lists its siblings."""

import re
from collections.abc import Mapping

_BEGIN = "<!-- git-poly:begin -->"
_END = "<!-- git-poly:end -->"
# From the last begin mark before an end mark, so that a stray one cannot swallow the user's text.
_BLOCK = f"{_BEGIN}(?:(?!{_BEGIN}).)*?{_END}"


def with_links(body: str, siblings: Mapping[str, str], issue: str | None) -> str:
    """The body with an up-to-date block. What the user wrote around it stays as it is."""
    block = _block(siblings, issue)
    old = re.search(_BLOCK, body, re.DOTALL)
    if not old:
        return f"{body}\n\n{block}" if body else block
    if old[0].replace("\r\n", "\n") == block:  # a browser saves a body with CRLF
        return body
    return body[: old.start()] + block + body[old.end() :]


def _block(siblings: Mapping[str, str], issue: str | None) -> str:
    lines = []
    if siblings:
        lines += ["Part of one change across repos, together with:", ""]
        lines += [f"- {name}: {url}" for name, url in siblings.items()]
    if issue:
        lines += ["", f"Issue: {issue}"]
    return "\n".join([_BEGIN, *lines, _END])
