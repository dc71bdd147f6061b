import argparse
import os

from gitpolytree import files, text
from gitpolytree.cli.console import Console
from gitpolytree.ops.context import Context

_COMPLETE_FUNCTION = {
    "bash": "source {bash}\ncomplete -F __git_poly_direct poly",
    "zsh": "(( $+functions[compdef] && $+functions[_git-poly] )) && compdef _git-poly poly; true",
    "fish": "complete -c poly -w git-poly",
}
_NEXT_STEPS = """\
bash, with bash-completion, and fish find the completion in their next session.
For zsh, put this in ~/.zshrc before compinit, and delete a stale ~/.zcompdump:
  fpath=({data}/zsh/site-functions $fpath)
or, if you use git's own git-completion.zsh, this after it:
  source {data}/bash-completion/completions/git-poly
For a `poly` function that moves your shell into sets, add one of these:
  eval "$(git poly setup --shell bash)"     # or zsh
  git poly setup --shell fish | source"""


def arguments(parser: argparse.ArgumentParser) -> None:
    what = parser.add_mutually_exclusive_group()
    what.add_argument(
        "--shell",
        metavar="SHELL",
        type=str.lower,
        choices=("bash", "zsh", "fish"),
        help="print the poly function for bash, zsh or fish",
    )
    what.add_argument(
        "--template", metavar="TEMPLATE", help="copy out the container template, to edit"
    )
    what.add_argument("--uninstall", action="store_true", help="remove the links that setup made")


def run(args: argparse.Namespace, ctx: Context, console: Console) -> None:
    import shlex

    from gitpolytree.config.settings import xdg
    from gitpolytree.ops import setup

    if args.shell:
        script = files.read_text(
            setup.shell_file("poly.fish" if args.shell == "fish" else "poly.sh")
        )
        script += _COMPLETE_FUNCTION[args.shell].format(
            bash=shlex.quote(setup.shell_file("git-poly.bash"))
        )
        console.answer({"script": script}, [script])
    elif args.template is not None:
        path = setup.copy_template(args.template, args.dry_run)
        console.answer({"files": [path]}, [path])
        console.note(
            "Edit it, and select it: git config --global poly.template "
            f"{shlex.quote(args.template)}"
        )
    else:
        places = setup.uninstall(args.dry_run) if args.uninstall else setup.install(args.dry_run)
        verb = {
            (False, False): "linked",
            (False, True): "would link",
            (True, False): "removed",
            (True, True): "would remove",
        }[args.uninstall, args.dry_run]
        folders = [os.path.dirname(place) for place in places]
        lines = [
            f"{verb} {text.count(folders.count(f), 'file')} in {files.shorten(f)}"
            for f in dict.fromkeys(folders)
        ]
        console.report(
            {"files": places},
            lines
            or ["Nothing to remove." if args.uninstall else "Everything is in place already."],
        )
        if not args.uninstall:
            console.note(_NEXT_STEPS.format(data=files.shorten(xdg("DATA", ".local/share"))))
