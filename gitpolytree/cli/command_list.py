"""The commands. This list drives dispatch, help, completion and the manual."""

import importlib
from enum import Enum, StrEnum
from types import ModuleType
from typing import NamedTuple


class Group(StrEnum):
    START = "Start"
    LOOK = "Look"
    WORK = "Work"
    FINISH = "Finish"
    SET_UP = "Set up"
    LEARN = "Learn"


class Trailing(Enum):
    """What the words after `--` are. Each value is how a synopsis shows them."""

    ARGUMENTS = "[-- ARGS...]"  # for the agent
    COMMAND = "[--] CMD..."  # it also begins at the first word that is not an option
    PATHS = "[-- PATH...]"


class Command(NamedTuple):
    name: str
    group: Group
    summary: str
    dry_run: bool = False  # whether it takes --dry-run
    trailing: Trailing | None = None
    everyday: bool = True  # whether `git poly -h` shows it

    def module(self) -> ModuleType:
        """Its file in commands/. Only the one that is asked for is loaded, for a quick start."""
        return importlib.import_module(f"gitpolytree.cli.commands.{self.name}")


_IN_ORDER = (
    Command(
        "new",
        Group.START,
        "Make a branch and worktree in each repo, and launch",
        dry_run=True,
        trailing=Trailing.ARGUMENTS,
    ),
    Command("link", Group.START, "Launch an agent on an existing set", trailing=Trailing.ARGUMENTS),
    Command("add", Group.START, "Add repos to a set, or make a reference writable", dry_run=True),
    Command("list", Group.LOOK, "Show which set needs you, and for what"),
    Command("status", Group.LOOK, "Show each member's state, and the next step"),
    Command("diff", Group.LOOK, "Show the whole feature as one patch", trailing=Trailing.PATHS),
    Command("log", Group.LOOK, "Show each member's own commits"),
    Command("open", Group.LOOK, "Open the set in an editor", everyday=False),
    Command("paths", Group.LOOK, "Print the members' paths", everyday=False),
    Command(
        "run",
        Group.WORK,
        "Run a command in each writable member",
        dry_run=True,
        trailing=Trailing.COMMAND,
    ),
    Command("dev", Group.WORK, "Run each member's server", dry_run=True),
    Command("stop", Group.WORK, "End the set's agents and servers", dry_run=True, everyday=False),
    Command("commit", Group.WORK, "Commit in each member that has changes", dry_run=True),
    Command("pull", Group.WORK, "Bring in the set's own branch from the remotes", dry_run=True),
    Command("sync", Group.WORK, "Rebase every member on its fresh base", dry_run=True),
    Command("undo", Group.WORK, "Go back to the last checkpoint", dry_run=True),
    Command(
        "rename", Group.WORK, "Rename the branch in every member", dry_run=True, everyday=False
    ),
    Command(
        "push", Group.FINISH, "Push the members that changed; open pull requests", dry_run=True
    ),
    Command("merge", Group.FINISH, "Land the feature, libraries first", dry_run=True),
    Command("rm", Group.FINISH, "Move sets to the trash", dry_run=True),
    Command("prune", Group.FINISH, "Move finished sets to the trash, or empty it", dry_run=True),
    Command(
        "restore", Group.FINISH, "Bring a removed set back exactly", dry_run=True, everyday=False
    ),
    Command(
        "init",
        Group.SET_UP,
        "Find repos and write them to git config",
        dry_run=True,
        everyday=False,
    ),
    Command("config", Group.SET_UP, "Show the configuration, and where it is set", everyday=False),
    Command(
        "setup", Group.SET_UP, "Install the manual and tab completion", dry_run=True, everyday=False
    ),
    Command("doctor", Group.SET_UP, "Check what the commands need, and fix sets", dry_run=True),
    Command("mcp", Group.SET_UP, "Serve these operations to an agent over MCP", everyday=False),
    Command("report", Group.SET_UP, "Say what an agent is doing, from its hook", everyday=False),
    Command("demo", Group.LEARN, "Try it on three sample repos"),
    Command("help", Group.LEARN, "Open the manual", everyday=False),
)
COMMANDS = {command.name: command for command in _IN_ORDER}


def overview(*, everything: bool) -> list[str]:
    """The everyday commands, which fit one small screen, or else all of them."""
    lines = ["usage: git poly [--version] <command> [<options>]"]
    last_group = None
    for command in COMMANDS.values():
        if command.everyday or everything:
            heading = "" if command.group is last_group else command.group
            last_group = command.group
            lines.append(f"{heading:<8}{command.name:<9}{command.summary}")
    if not everything:
        lines.append("`git poly help -a` lists all commands.")
    lines.append("See `git poly <command> -h`, or `git poly help [<command>]` for the manual.")
    return lines
