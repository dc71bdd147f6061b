"""Every poly.* key. This table drives validation, `git poly config` and the manual."""

from typing import NamedTuple


class Key(NamedTuple):
    name: str
    help: str
    kind: str = "text"  # text, path, bool, number or choice
    default: str | None = None
    repeats: bool = False
    choices: tuple[str, ...] = ()


# From the most open to the strictest.
SANDBOXES = ("none", "os", "docker", "podman")
NETWORKS = ("open", "allow", "none")

GENERAL = (
    Key(
        "repo",
        "Path of a repo. Order is kept; its name is the folder's, less .git.",
        "path",
        repeats=True,
    ),
    Key("group", "The group that new uses when it has no -r. Without it, all repos."),
    Key("root", "The folder that holds the sets.", "path", "~/polytree"),
    Key("host", "The repo that agents start in, when a set has it."),
    Key("agent", "The agent to launch. Without it, the first one that is installed."),
    Key(
        "terminal",
        "Where agents open: a terminal's name, or a command with {cmd}.",
        default="inline",
    ),
    Key("subshell", "Land in a shell in the host worktree when the agent exits.", "bool", "true"),
    Key("jobs", "How many repos to work on at once. 0 chooses by the kind of work.", "number", "0"),
    Key(
        "branchTemplate",
        "A set's branch; {name}, {base}, {date} and {user} expand.",
        default="{name}",
    ),
    Key("trashDays", "Days that the trash keeps what can be rebuilt.", "number", "30"),
    Key(
        "agentCommits",
        "Let an agent's own sandbox write the clones' refs and objects.",
        "bool",
        "false",
    ),
    Key("template", "The container template: a name given to setup --template, or a folder."),
    Key("image", "A ready container image, used instead of a template."),
    Key(
        "allowHost",
        "HOST, *.DOMAIN or HOST:PORT that poly.network=allow lets through.",
        repeats=True,
    ),
    Key(
        "sandboxRead",
        "A further path that a sandbox may read, such as a toolchain.",
        "path",
        repeats=True,
    ),
)
PER_REPO = (
    Key("base", "Where new branches start. Without it, the remote's default branch."),
    Key("remote", "The remote to fetch from. Without it, origin or the only one."),
    Key("pushRemote", "The remote to push to. Without it, remote.pushDefault or the above."),
    Key(
        "forge",
        "Which program opens pull requests. Without it, judged by the URL.",
        "choice",
        choices=("github", "gitlab"),
    ),
    Key("copy", "Ignored files to copy from the clone, as a gitignore pattern.", repeats=True),
    Key("symlink", "Ignored files to link to in the clone, as a gitignore pattern.", repeats=True),
    Key("exclude", "Files never to copy or link, as a gitignore pattern.", repeats=True),
    Key("install", "How to install dependencies: auto, off, or a shell command.", default="auto"),
    Key("postCreate", "Shell command run in a new member, after the install.", repeats=True),
    Key("preLaunch", "Shell command run in each member before an agent starts.", repeats=True),
    Key("preRemove", "Shell command run in a member before it is removed.", repeats=True),
    Key("hookTimeout", "Seconds that a hook or install may take. 0 is no limit.", "number", "1800"),
    Key(
        "env",
        "KEY=value for the member's .env; {set}, {port} and {port:REPO} expand.",
        repeats=True,
    ),
    Key("readOnly", "Always join a set as a reference.", "bool", "false"),
    Key(
        "trust",
        "Run the installs, agent hooks and MCP servers of its own branches unasked.",
        "bool",
        "false",
    ),
    Key(
        "sandbox",
        "The box for agents. The strictest member's value wins.",
        "choice",
        "none",
        choices=SANDBOXES,
    ),
    Key(
        "network",
        "What a box can reach. The strictest member's value wins.",
        "choice",
        "open",
        choices=NETWORKS,
    ),
)
AGENT = (
    Key("cmd", "The program and its fixed arguments. Without it, the agent's name."),
    Key("attach", "Arguments added for each sibling; {dir} and {name} expand."),
    Key(
        "attachIfExists",
        "FILE ARGS...: arguments added for each sibling that has FILE.",
        repeats=True,
    ),
    Key("env", "KEY=value for the agent; {dirs} and {brief} expand.", repeats=True),
    Key("prompt", "Arguments that carry {prompt}. Without it, the prompt comes last."),
    Key("resume", "Arguments that continue the last conversation."),
    Key("fork", "Arguments that continue a copy of the last conversation."),
)
# Keys of the form poly.<section>.<name>.<key>; the empty section is plain poly.<key>.
SECTIONS = {
    "": (*GENERAL, *PER_REPO),
    "repo": (Key("path", "Path of a repo, under a name of your choice.", "path"), *PER_REPO),
    "group": (Key("repo", "A repo of the group, by name or path.", repeats=True),),
    "agent": AGENT,
}
BY_NAME = {(section, key.name.lower()): key for section, keys in SECTIONS.items() for key in keys}
