"""A container's image: a ready one, or one that is built from a template folder."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from gitpolytree import files, hashing, process, text
from gitpolytree.config.keys import Sandbox
from gitpolytree.config.settings import Config, xdg
from gitpolytree.errors import NotFoundError, PolyError, RefusedError
from gitpolytree.events import Events

DEFAULT_TEMPLATE = os.path.join(os.path.dirname(__file__), "template")


class Template(NamedTuple):
    folder: str
    recipe: str  # its Containerfile or Dockerfile


def template_folder(name: str) -> str:
    return os.path.join(xdg("CONFIG", ".config"), "git-poly", "templates", name)


def chosen_template(config: Config, off_limits: Sequence[str]) -> Template | None:
    """None if poly.image names a ready image. `off_limits` are folders that agents can write."""
    if config.get("image"):
        return None

    name = config.get("template")
    folder = os.path.realpath(template_folder(name) if name else DEFAULT_TEMPLATE)
    recipe = _recipe_in(folder)
    if not recipe:
        hint = f"make it: {text.command('setup', '--template', os.path.basename(name))}"
        raise NotFoundError(f"the template {files.shorten(folder)} has no Containerfile", hint)

    is_ours = folder == os.path.realpath(DEFAULT_TEMPLATE)
    if not is_ours and any(files.is_within(folder, path) for path in off_limits):
        raise RefusedError(
            f"the template {files.shorten(folder)} is inside a repo or a set, "
            "where an agent could edit it",
            f"keep it outside: {text.command('setup', '--template', 'NAME')}",
        )
    return Template(folder, recipe)


def _recipe_in(folder: str) -> str | None:
    for name in ("Containerfile", "Dockerfile"):
        path = os.path.join(folder, name)
        if os.path.isfile(path):
            return path
    return None


def ensure(engine: Sandbox, config: Config, off_limits: Sequence[str], events: Events) -> str:
    """The image's name. It is built only when the template's content is new."""
    template = chosen_template(config, off_limits)
    if not template:
        return config.get("image")
    tag = f"localhost/git-poly:{_digest(template.folder)[:16]}"
    if process.run([engine, "image", "inspect", tag]).code:
        _build(engine, template, tag, events)
    return tag


def _digest(folder: str) -> str:
    parts: list[str | bytes] = []
    for path in sorted(path for path, entry in files.walk(folder) if entry.is_file()):
        parts += [path, files.read_bytes(os.path.join(folder, path)) or b""]
    return hashing.digest(*parts)


def _build(engine: Sandbox, template: Template, tag: str, events: Events) -> None:
    source = files.shorten(template.folder)
    events.note(f"building the image from {source}; this happens only when it changes")
    with events.step(engine, "building the image"):
        argv = [engine, "build", "-t", tag, "-f", template.recipe, template.folder]
        result = process.run(argv, merge_stderr=True)
    if result.code:
        hint = f"fix {template.recipe}, or set poly.image"
        raise PolyError(f"the image did not build:{text.tail(result.text)}", hint)
