"""The marked block in which each pull request lists its siblings."""

import re
from collections.abc import Mapping

_OPEN, _CLOSE = "<!-- git-poly:begin -->", "<!-- git-poly:end -->"
_BLOCK = re.compile(f"{_OPEN}(?:(?!{_OPEN}).)*?{_CLOSE}", re.S)


def with_links(body: str, siblings: Mapping[str, str], issue: str | None) -> str:
    """The body with an up-to-date block. What the user wrote around it stays as it is."""
    lines = ["Part of one change across repos, together with:", ""] if siblings else []
    lines += [f"- {name}: {url}" for name, url in siblings.items()]
    lines += ["", f"Issue: {issue}"] if issue else []
    block = "\n".join([_OPEN, *lines, _CLOSE])
    if match := _BLOCK.search(body):
        same = match[0].replace("\r\n", "\n") == block
        return body if same else body[: match.start()] + block + body[match.end() :]
    return f"{body}\n\n{block}" if body else block
