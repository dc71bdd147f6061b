"""The parts of man/ that come from the code. Run this file to bring them up to date."""

import argparse
import re
from pathlib import Path

from gitpolytree.cli import flags, parsing
from gitpolytree.cli.command_list import COMMANDS
from gitpolytree.config import keys

FOLDER = Path(__file__).resolve().parents[2] / "man"
REGION = re.compile(r'^(\.\\" generated: (\w+)\n).*?^(\.\\" end\n)', re.M | re.S)


def escape(text):
    return text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq").replace("~", r"\(ti")


def item(term, text):
    sentence = text[0].upper() + text[1:] if text.split()[0].isalpha() else text
    return f".TP\n{term}\n{escape(sentence).rstrip('.')}.\n"


def options(actions):
    items = []
    for action in actions:
        if action.help == argparse.SUPPRESS:
            continue
        term = ", ".join(rf"\fB{escape(flag)}\fR" for flag in action.option_strings)
        if action.metavar:
            term += rf" \fI{escape(action.metavar)}\fR"
        items.append(item(term.strip(), action.help))
    return "".join(items)


def settings(prefix, section):
    items = []
    for key in section:
        facts = [key.help]
        if key.repeats:
            facts.append("Repeats.")
        if key.choices:
            facts.append(f"One of {', '.join(key.choices)}.")
        if key.default:
            facts.append(f"Default: {key.default}")
        items.append(item(rf"\fB{prefix}{key.name}\fR", " ".join(facts)))
    return "".join(items)


def common_actions():
    parser = parsing.Parser(add_help=False)
    flags.add_common(parser)
    return parser.actions


def command_regions(command):
    parser = parsing.build(command)
    common = {action.dest for action in common_actions()}
    own = options(action for action in parser.actions if action.dest not in common)
    return {
        "name": f"git\\-poly\\-{command.name} \\- {escape(command.summary)}\n",
        "synopsis": f"\\fB{escape(parsing.synopsis(command, parser))}\\fR\n",
        "options": f"{own}.PP\nThe options of every command are in \\fBgit\\-poly\\fR(1).\n",
    }


def main_page_regions():
    commands = [
        item(rf"\fBgit\-poly\-{command.name}\fR(1)", command.summary)
        for command in COMMANDS.values()
    ]
    sections = [
        settings("poly.", keys.GENERAL),
        settings(r"poly.repo.\fIname\fB.", [keys.REPO_PATH]),
        settings(r"poly.group.\fIname\fB.", [keys.GROUP_REPO]),
        settings(r"poly.agent.\fIname\fB.", keys.AGENT),
    ]
    return {
        "commands": "".join(commands),
        "options": options(common_actions()),
        "keys": "".join(sections),
        "repokeys": settings("poly.", keys.PER_REPO),
    }


def fresh(path):
    """The page with its generated regions brought up to date."""
    command = COMMANDS.get(path.stem.removeprefix("git-poly-"))
    regions = command_regions(command) if command else main_page_regions()
    return REGION.sub(lambda found: found[1] + regions[found[2]] + found[3], path.read_text())


def examples(path, heading="EXAMPLES"):
    """The commands under that heading."""
    section = path.read_text().partition(f".SH {heading}\n")[2].partition("\n.SH ")[0]
    for escaped, plain in ((r"\-", "-"), (r"\(aq", "'"), (r"\(ti", "~"), (r"\e", "\\")):
        section = section.replace(escaped, plain)
    return [line[2:] for line in section.splitlines() if line.startswith("$ ")]


if __name__ == "__main__":
    for each in FOLDER.glob("*.1"):
        each.write_text(fresh(each))
