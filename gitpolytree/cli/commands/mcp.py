import argparse
import gc

from gitpolytree.cli.console import Console
from gitpolytree.errors import NotFoundError
from gitpolytree.ops.context import Context


def arguments(parser: argparse.ArgumentParser) -> None:
    """It has only the options that every command has."""


def run(args: argparse.Namespace, ctx: Context, console: Console) -> None:
    from importlib.util import find_spec

    if not find_spec("mcp"):
        hint = (
            "install git-polytree again with its mcp extra, for example: "
            "pipx install --force '.[mcp]'"
        )
        raise NotFoundError("the MCP server needs the package mcp, which is not installed", hint)
    from gitpolytree.mcp.server import serve

    console.json = False  # stdout is the protocol's
    gc.enable()
    serve(ctx.cwd, args.jobs)
