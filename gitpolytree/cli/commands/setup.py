"""git poly setup"""

import argparse
import os
import shlex
from collections import Counter

from gitpolytree import files, text
from gitpolytree.cli.console import Console
from gitpolytree.ops import setup
from gitpolytree.ops.setup import SetupRequest, Shell
from gitpolytree.sets.context import Context

_NEXT_STEPS = """\
bash, with bash-completion, and fish find the completion in their next session.
For zsh, put this in ~/.zshrc before compinit, and delete a stale ~/.zcompdump:
  fpath=({data}/zsh/site-functions $fpath)
or, if you use git's own git-completion.zsh, this after it:
  source {data}/bash-completion/completions/git-poly
For a `poly` function that moves your shell into sets, add one of these:
  eval "$(git poly setup --shell bash)"     # or zsh
  git poly setup --shell fish | source"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--shell",
        metavar="SHELL",
        type=str.lower,
        choices=[shell.value for shell in Shell],
        help="print the poly function for bash, zsh or fish",
    )
    parser.add_argument(
        "--template", metavar="TEMPLATE", help="copy out the container template, to edit"
    )
    parser.add_argument("--uninstall", action="store_true", help="remove the links that setup made")


def run(args: argparse.Namespace, ctx: Context, console: Console) -> None:
    shell = Shell(args.shell) if args.shell else None
    request = SetupRequest(shell, args.template, uninstall=args.uninstall, dry_run=args.dry_run)
    result = setup.run(ctx, request)
    data = setup.as_json(result)

    if result.script:
        console.answer(data, [result.script])
    elif request.template:
        console.answer(data, result.files)
        select = f"git config --global poly.template {shlex.quote(request.template)}"
        console.note(f"Edit it, and select it: {select}")
    elif request.uninstall:
        verb = "would remove" if request.dry_run else "removed"
        console.report(data, _by_folder(verb, result.files) or ["Nothing to remove."])
    else:
        verb = "would link" if request.dry_run else "linked"
        console.report(data, _by_folder(verb, result.files) or ["Everything is in place already."])
        console.note(_NEXT_STEPS.format(data=files.shorten(setup.data_folder())))


def _by_folder(verb: str, paths: list[str]) -> list[str]:
    lines = []
    for folder, number in Counter(os.path.dirname(path) for path in paths).items():
        lines.append(f"{verb} {text.count(number, 'file')} in {files.shorten(folder)}")
    return lines
