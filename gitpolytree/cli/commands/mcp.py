"""git poly mcp"""

import argparse
import gc
from importlib.util import find_spec

from gitpolytree.cli.console import Console
from gitpolytree.errors import NotFoundError
from gitpolytree.mcp import server
from gitpolytree.sets.context import Context


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It has only the options that every command has."""


def run(args: argparse.Namespace, ctx: Context, console: Console) -> None:
    if not find_spec("mcp"):
        raise NotFoundError(
            "the MCP server needs the package mcp, which is not installed",
            "install git-polytree again with its mcp extra, for example: "
            "pipx install --force '.[mcp]'",
        )
    console.json = False  # stdout belongs to the protocol
    gc.enable()  # unlike other commands, this one runs for hours
    server.serve(ctx.cwd, args.jobs)
