"""The commands. This table drives dispatch, help, completion and the manual."""

import importlib
from types import ModuleType
from typing import NamedTuple


class Command(NamedTuple):
    name: str
    group: str
    summary: str
    changes: bool = False  # and so takes --dry-run
    trailing: str | None = None  # the words after `--` are another program's

    def module(self) -> ModuleType:
        return importlib.import_module(f"gitpolytree.cli.commands.{self.name}")


_COMMANDS = (
    Command("new", "Start", "Make a branch and worktree in each repo, and launch", True, "ARGS"),
    Command("link", "Start", "Launch an agent on an existing set", False, "ARGS"),
    Command("add", "Start", "Add repos to a set, or make a reference writable", True),
    Command("list", "Look", "List the sets, most recently used first"),
    Command("status", "Look", "Show each member's state, and the next step"),
    Command("diff", "Look", "Show the whole feature as one patch"),
    Command("paths", "Look", "Print the members' paths"),
    Command("run", "Work", "Run a command in each writable member", True, "CMD"),
    Command("commit", "Work", "Commit in each member that has changes", True),
    Command("sync", "Work", "Rebase every member on its fresh base", True),
    Command("rename", "Work", "Rename the branch in every member", True),
    Command("push", "Finish", "Push the members that changed; open pull requests", True),
    Command("rm", "Finish", "Move sets to the trash", True),
    Command("prune", "Finish", "Move finished sets to the trash, or empty it", True),
    Command("restore", "Finish", "Bring a removed set back exactly", True),
    Command("init", "Set up", "Find repos and write them to git config", True),
    Command("config", "Set up", "Show the configuration, and where it is set"),
    Command("setup", "Set up", "Install the manual and tab completion", True),
    Command("doctor", "Set up", "Check what the commands need, and repair sets", True),
    Command("mcp", "Set up", "Serve these operations to an agent over MCP"),
    Command("demo", "Learn", "Try it on three sample repos"),
    Command("help", "Learn", "Open the manual"),
)
COMMANDS = {command.name: command for command in _COMMANDS}


def overview() -> list[str]:
    lines, group = ["usage: git poly [--version] <command> [<options>]"], ""
    for command in COMMANDS.values():
        heading, group = ("" if command.group == group else command.group), command.group
        lines.append(f"{heading:<8}{command.name:<9}{command.summary}")
    return [*lines, "See `git poly <command> -h`, or `git poly help [<command>]` for the manual."]
