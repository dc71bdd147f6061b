"""Every poly.* key. These lists drive validation, `git poly config` and the manual."""

from enum import Enum, StrEnum, auto
from typing import NamedTuple


class Sandbox(StrEnum):
    """From the most open to the strictest."""

    NONE = "none"
    OS = "os"
    DOCKER = "docker"
    PODMAN = "podman"


class Network(StrEnum):
    """From the most open to the strictest."""

    OPEN = "open"
    ALLOW = "allow"
    NONE = "none"


class ValueKind(Enum):
    TEXT = auto()
    COMMAND = auto()  # a command or its arguments, in which quotes mean what they do to a shell
    PATH = auto()
    NAME_OR_PATH = auto()
    BOOL = auto()
    NUMBER = auto()
    CHOICE = auto()


class Key(NamedTuple):
    name: str
    help: str
    kind: ValueKind = ValueKind.TEXT
    default: str | None = None
    repeats: bool = False
    choices: tuple[str, ...] = ()


GENERAL = (
    Key(
        "repo",
        "Path of a repo. Order is kept; its name is the folder's, less .git.",
        ValueKind.PATH,
        repeats=True,
    ),
    Key("group", "The group that new uses when it has no -r. Without it, all repos."),
    Key("root", "The folder that holds the sets.", ValueKind.PATH, default="~/polytree"),
    Key("host", "The repo that agents start in, when a set has it."),
    Key("agent", "The agent to launch. Without it, the first one that is installed."),
    Key(
        "terminal",
        "Where agents open: a terminal's name, or a command with {cmd}.",
        default="inline",
    ),
    Key(
        "subshell",
        "Open a shell in the host worktree when the agent exits.",
        ValueKind.BOOL,
        default="true",
    ),
    Key(
        "jobs",
        "How many repos to work on at once. 0 chooses by the kind of work.",
        ValueKind.NUMBER,
        default="0",
    ),
    Key(
        "branchTemplate",
        "A set's branch; {name}, {base}, {date} and {user} expand.",
        default="{name}",
    ),
    Key(
        "trashDays",
        "Days that the trash keeps what can be rebuilt, and that a set keeps its checkpoints.",
        ValueKind.NUMBER,
        default="30",
    ),
    Key(
        "agentCommits",
        "Let an agent's own sandbox write the clones' refs and objects.",
        ValueKind.BOOL,
        default="false",
    ),
    Key(
        "agentTools",
        "Give each agent the tools of git poly mcp, if the mcp extra is installed.",
        ValueKind.BOOL,
        default="true",
    ),
    Key("notify", "Shell command run when an agent waits or finishes.", ValueKind.COMMAND),
    Key(
        "editor",
        "The command that open runs. Without it, the first known editor that is installed.",
        ValueKind.COMMAND,
    ),
    Key(
        "template",
        "The container template: a name given to setup --template, or a folder.",
        ValueKind.NAME_OR_PATH,
    ),
    Key("image", "A ready container image, used instead of a template."),
    Key(
        "allowHost",
        "localhost:PORT that a sandbox may reach; with poly.network=allow also HOST, *.DOMAIN or "
        "HOST:PORT.",
        repeats=True,
    ),
    Key(
        "sandboxRead",
        "A further path that a sandbox may read, such as a toolchain.",
        ValueKind.PATH,
        repeats=True,
    ),
    Key(
        "sandboxTokens",
        "Give a sandbox the tokens of your package registries too.",
        ValueKind.BOOL,
        default="false",
    ),
)

# Each of these is set for every repo as poly.KEY, or for one as poly.repo.NAME.KEY.
PER_REPO = (
    Key("url", "Where init --from clones the repo from."),
    Key("base", "Where new branches start. Without it, the remote's default branch."),
    Key(
        "remote",
        "The remote to fetch from. Without it, the one that gh repo fork marked, or else origin or "
        "the only one.",
    ),
    Key(
        "pushRemote",
        "The remote to push to. Without it, remote.pushDefault, or origin in a fork, or else the "
        "remote that is fetched from.",
    ),
    Key(
        "forge",
        "Which program opens pull requests. Without it, judged by the URL.",
        ValueKind.CHOICE,
        choices=("github", "gitlab"),
    ),
    Key("copy", "Ignored files to copy from the clone, as a gitignore pattern.", repeats=True),
    Key("symlink", "Ignored files to link to in the clone, as a gitignore pattern.", repeats=True),
    Key("exclude", "Files never to copy or link, as a gitignore pattern.", repeats=True),
    Key(
        "install",
        "How to install dependencies: auto, off, or a shell command.",
        ValueKind.COMMAND,
        default="auto",
    ),
    Key(
        "reuseInstalls",
        "Reuse an earlier npm or Yarn install of the same lockfile, where that gives the same.",
        ValueKind.BOOL,
        default="true",
    ),
    Key(
        "wire",
        "Whether the repo takes part in wiring, where an app uses the library beside it.",
        ValueKind.CHOICE,
        default="auto",
        choices=("auto", "off"),
    ),
    Key(
        "build",
        "Shell command that builds a library for its siblings. Without it, its own build script.",
        ValueKind.COMMAND,
    ),
    Key(
        "dev",
        "Shell command that runs the repo's server, or off; {port} and {port:REPO} expand.",
        ValueKind.COMMAND,
    ),
    Key(
        "postCreate",
        "Shell command run in a new member, after the install.",
        ValueKind.COMMAND,
        repeats=True,
    ),
    Key(
        "preLaunch",
        "Shell command run in each member before an agent starts.",
        ValueKind.COMMAND,
        repeats=True,
    ),
    Key(
        "preRemove",
        "Shell command run in a member before it is removed.",
        ValueKind.COMMAND,
        repeats=True,
    ),
    Key(
        "hookTimeout",
        "Seconds that a hook or install may take. 0 is no limit.",
        ValueKind.NUMBER,
        default="1800",
    ),
    Key(
        "env",
        "KEY=value for the member's .env; {set}, {port} and {port:REPO} expand.",
        repeats=True,
    ),
    Key("readOnly", "Always join a set as a reference.", ValueKind.BOOL, default="false"),
    Key(
        "trust",
        "Run the installs, agent hooks and MCP servers of its own branches unasked.",
        ValueKind.BOOL,
        default="false",
    ),
    Key(
        "sandbox",
        "The sandbox for agents. The strictest member's value wins.",
        ValueKind.CHOICE,
        default=Sandbox.NONE,
        choices=tuple(Sandbox),
    ),
    Key(
        "network",
        "What a sandbox can reach. The strictest member's value wins.",
        ValueKind.CHOICE,
        default=Network.OPEN,
        choices=tuple(Network),
    ),
)

AGENT = (
    Key(
        "cmd",
        "The program and its fixed arguments. Without it, the agent's name.",
        ValueKind.COMMAND,
    ),
    Key("attach", "Arguments added for each sibling; {dir} and {name} expand.", ValueKind.COMMAND),
    Key(
        "attachIfExists",
        "FILE ARGS...: arguments added for each sibling that has FILE.",
        ValueKind.COMMAND,
        repeats=True,
    ),
    Key("env", "KEY=value for the agent; {dirs} and {brief} expand.", repeats=True),
    Key(
        "prompt",
        "Arguments that carry {prompt}. Without it, the prompt comes last.",
        ValueKind.COMMAND,
    ),
    Key("headless", "Arguments that run {prompt} without a terminal.", ValueKind.COMMAND),
    Key("resume", "Arguments that continue the last conversation.", ValueKind.COMMAND),
    Key("fork", "Arguments that continue a copy of the last conversation.", ValueKind.COMMAND),
)

REPO_PATH = Key("path", "Path of a repo, under a name of your choice.", ValueKind.PATH)
GROUP_REPO = Key(
    "repo", "A repo of the group, by name or path.", ValueKind.NAME_OR_PATH, repeats=True
)

# Keys have the form poly.SECTION.NAME.KEY. Those of the empty section are plain poly.KEY.
SECTIONS = {
    "": (*GENERAL, *PER_REPO),
    "repo": (REPO_PATH, *PER_REPO),
    "group": (GROUP_REPO,),
    "agent": AGENT,
}

_BY_NAME = {section: {key.name.lower(): key for key in keys} for section, keys in SECTIONS.items()}


def find(section: str, name: str) -> Key | None:
    """As in git, case does not matter."""
    return _BY_NAME.get(section.lower(), {}).get(name.lower())
