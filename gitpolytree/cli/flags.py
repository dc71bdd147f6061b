"""Arguments that several commands have in common."""

import argparse

_MOST_JOBS = 1024
_SET_HELP = "the set's name or branch; by default, the one you are in"


def add_set(parser: argparse.ArgumentParser) -> None:
    """After `parsing.parse`, args.set has whichever of the two was given."""
    parser.add_argument("set", nargs="?", metavar="SET", help=_SET_HELP)
    parser.add_argument("--set", dest="set_option", metavar="SET", help="the same, as an option")


def add_set_option(parser: argparse.ArgumentParser) -> None:
    """For a command whose plain arguments are something else."""
    parser.add_argument("--set", metavar="SET", help=_SET_HELP)


def add_members(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-r",
        "--repo",
        action="append",
        default=[],
        metavar="MEMBER",
        help="only this member; repeats",
    )


def add_no_fetch(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--no-fetch", dest="fetch", action="store_false", help="work from what was last fetched"
    )


def add_setup_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--no-setup",
        dest="setup",
        action="store_false",
        help="skip copies, installs and postCreate hooks",
    )
    parser.add_argument(
        "--trust", action="store_true", help="run untrusted code, and siblings' hooks and servers"
    )


def add_removal_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-y", "--yes", action="store_true", help="skip the question; required without a terminal"
    )
    parser.add_argument(
        "--keep-branch", action="store_true", help="keep merged and untouched branches too"
    )


def add_dry_run(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-n", "--dry-run", action="store_true", help="show what would be done, and stop"
    )


def add_common(parser: argparse.ArgumentParser) -> None:
    """The options of every command."""
    parser.add_argument(
        "--json", action="store_true", help="print one JSON object; never launch or ask"
    )
    parser.add_argument("-j", "--jobs", type=positive, metavar="N", help="work on N repos at once")
    parser.add_argument("-q", "--quiet", action="store_true", help="print no progress or notes")
    parser.add_argument(
        "-v", "--verbose", action="store_true", help="echo each child command to stderr"
    )
    parser.add_argument(
        "-h", "--help", action="store_true", help="show a summary; --help opens the manual"
    )


def positive(word: str) -> int:
    if not word.isdecimal() or not 0 < int(word) <= _MOST_JOBS:
        raise argparse.ArgumentTypeError(f"'{word}' is not a number from 1 to {_MOST_JOBS}")
    return int(word)
