"""The marked block in which each pull request lists its siblings."""

import re
from collections.abc import Mapping
from urllib.parse import quote, unquote

_BEGIN = "<!-- git-poly:begin -->"
_END = "<!-- git-poly:end -->"
# From the last begin mark before an end mark, so that a stray one cannot swallow the user's text.
_BLOCK = f"{_BEGIN}(?:(?!{_BEGIN}).)*?{_END}"

THIS_ONE = "this one"  # stands in the list in place of a pull request's own address


def with_links(
    body: str, in_order: Mapping[str, str], issue: str | None, base: str | None = None
) -> str:
    """The body with an up-to-date block. What the user wrote around it stays as it is.

    `in_order` has the addresses by member, and `base` is the branch that we mean it to target.
    """
    block = _block(in_order, issue, base)
    old = re.search(_BLOCK, body, re.DOTALL)
    if not old:
        return f"{body}\n\n{block}" if body else block
    if old[0].replace("\r\n", "\n") == block:  # a browser saves a body with CRLF
        return body
    return body[: old.start()] + block + body[old.end() :]


def noted_base(body: str) -> str | None:
    """The base that we last chose. If it has another now, someone changed it on the forge."""
    found = re.search(r"<!-- git-poly:base (\S+) -->", body)
    return unquote(found[1]) if found else None


def _block(in_order: Mapping[str, str], issue: str | None, base: str | None) -> str:
    lines = [f"<!-- git-poly:base {quote(base, errors='replace')} -->"] if base else []
    if any(url != THIS_ONE for url in in_order.values()):
        lines += ["Part of one change across repos. Merge them in this order:", ""]
        lines += [f"- {name}: {url}" for name, url in in_order.items()]
    if issue:
        lines += ["", f"Issue: {issue}"]
    return "\n".join([_BEGIN, *lines, _END])
