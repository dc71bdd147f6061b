"""Find a page of the manual."""

from typing import NamedTuple

from gitpolytree import spelling
from gitpolytree.config import package_files
from gitpolytree.errors import UsageError
from gitpolytree.sets.context import Context
from gitpolytree.sets.stored import Json

_MAIN_PAGE = "git-poly.1"


class HelpRequest(NamedTuple):
    topic: str | None = None  # a command, or a guide such as `sandbox`


def run(ctx: Context, request: HelpRequest) -> str:
    """The page's path."""
    pages = package_files.manual_pages()
    main_page = pages.pop(_MAIN_PAGE)
    if request.topic is None:
        return main_page

    by_topic = {}
    for name, path in pages.items():
        by_topic[name.removeprefix("git-poly-").removesuffix(".1")] = path
    if request.topic not in by_topic:
        hint = spelling.suggest(request.topic, by_topic, "see `git poly -h`")
        raise UsageError(f"there is no page for '{request.topic}'", hint)
    return by_topic[request.topic]


def as_json(page: str) -> Json:
    return {"page": page}
