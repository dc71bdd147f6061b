"""The parts of man/ that come from the code. Run this file to bring them up to date."""

import argparse
import re
from pathlib import Path

from gitpolytree.cli import parsing
from gitpolytree.cli.table import COMMANDS
from gitpolytree.config import keys

FOLDER = Path(__file__).resolve().parents[2] / "man"
REGION = re.compile(r'^(\.\\" generated: (\w+)\n).*?^(\.\\" end\n)', re.M | re.S)


def escape(text):
    return text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq").replace("~", r"\(ti")


def item(term, text):
    sentence = text[0].upper() + text[1:] if text.split()[0].isalpha() else text
    return f".TP\n{term}\n{escape(sentence).rstrip('.')}.\n"


def options(actions):
    for action in actions:
        if action.help != argparse.SUPPRESS:
            value = [rf"\fI{escape(action.metavar)}\fR"] if action.metavar else []
            flags = ", ".join(rf"\fB{escape(flag)}\fR" for flag in action.option_strings)
            yield item(" ".join(filter(None, [flags, *value])), action.help)


def settings(prefix, table):
    for key in table:
        facts = [key.help, *(["Repeats."] if key.repeats else [])]
        facts += [f"One of {', '.join(key.choices)}."] if key.choices else []
        facts += [f"Default: {key.default}"] if key.default else []
        yield item(rf"\fB{prefix}{key.name}\fR", " ".join(facts))


def generate(page, region):
    common = argparse.ArgumentParser(add_help=False)
    parsing.add_common(common)
    if command := COMMANDS.get(page.removeprefix("git-poly-")):
        parser = parsing.build(command)
        shared = {action.dest for action in common._actions}
        own = "".join(options(action for action in parser.actions if action.dest not in shared))
        return {
            "name": f"{escape(page)} \\- {escape(command.summary)}\n",
            "synopsis": f"\\fB{escape(parsing.synopsis(command, parser))}\\fR\n",
            "options": f"{own}.PP\nThe options of every command are in \\fBgit\\-poly\\fR(1).\n",
        }[region]
    named = (
        (r"poly.repo.\fIname\fB.", keys.SECTIONS["repo"][:1]),
        (r"poly.group.\fIname\fB.", keys.SECTIONS["group"]),
        (r"poly.agent.\fIname\fB.", keys.AGENT),
    )
    return "".join(
        {
            "commands": (
                item(rf"\fBgit\-poly\-{c.name}\fR(1)", c.summary) for c in COMMANDS.values()
            ),
            "options": options(common._actions),
            "keys": (
                line for pair in (("poly.", keys.GENERAL), *named) for line in settings(*pair)
            ),
            "repokeys": settings("poly.", keys.PER_REPO),
        }[region]
    )


def fresh(path):
    return REGION.sub(lambda m: m[1] + generate(path.stem, m[2]) + m[3], path.read_text())


def examples(path):
    """The commands under EXAMPLES."""
    section = path.read_text().partition(".SH EXAMPLES\n")[2].partition("\n.SH ")[0]
    for escaped, plain in ((r"\-", "-"), (r"\(aq", "'"), (r"\(ti", "~"), (r"\e", "\\")):
        section = section.replace(escaped, plain)
    return [line[2:] for line in section.splitlines() if line.startswith("$ ")]


if __name__ == "__main__":
    for each in FOLDER.glob("*.1"):
        each.write_text(fresh(each))
