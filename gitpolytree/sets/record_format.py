"""How a record is stored. The names on disk are fixed, whatever the code comes to call them."""

from gitpolytree.config.keys import Sandbox
from gitpolytree.sets.model import Member, Origin, Record
from gitpolytree.sets.paths import RootPaths
from gitpolytree.sets.stored import Fields, Json


def dump_member(member: Member) -> Json:
    return {
        "name": member.name,
        "source": member.clone,
        "path": member.path,
        "branch": member.branch,
        "base": member.base,
        "base_start": member.base_commit,
        "start": member.first_commit,
        "trunk": member.default_branch,
        "remote": member.remote,
        "push_remote": member.push_remote,
        "push_branch": member.push_branch,
        "made_branch": member.made_branch,
        "origin": member.origin,
        "port": member.port,
    }


def load_member(fields: Fields) -> Member:
    member = Member(
        name=fields.get("name", str),
        clone=fields.get("source", str),
        path=fields.get("path", str),
        branch=fields.optional("branch", str),
        base=fields.get("base", str),
        base_commit=fields.get("base_start", str),
        first_commit=fields.get("start", str),
        default_branch=fields.get("trunk", str),
        remote=fields.optional("remote", str),
        push_remote=fields.optional("push_remote", str),
        push_branch=fields.optional("push_branch", str),
        made_branch=fields.flag("made_branch"),
        origin=fields.choice("origin", Origin),
        port=fields.optional("port", int),
    )
    if not member.name or "/" in member.name or member.name.startswith("."):
        raise ValueError(f"{member.name!r} cannot be a member's name")
    if not member.clone.startswith("/"):
        raise ValueError(f"the clone of {member.name} is not an absolute path")
    return member


def dump_record(record: Record) -> Json:
    return {
        "name": record.name,
        "path": record.shown_folder or "",  # an empty path marks a discovered set
        "state_dir": record.paths.state,
        "branch": record.branch,
        "members": [dump_member(member) for member in record.members],
        "host": record.host,
        "created": record.created,
        "agent": record.agent,
        "terminal": record.terminal,
        "sandbox": record.sandbox,
        "subshell": record.subshell,
        "team": record.team,
        "prompt": record.prompt,
        "issue": record.issue,
        "parent": record.parent,
        "port_blocks": record.port_blocks,
    }


def load_record(fields: Fields, root: RootPaths) -> Record:
    """Its paths are under this root, wherever the root was when the record was written."""
    name, branch = fields.get("name", str), fields.get("branch", str)
    if not name.strip(" .") or not branch.strip():
        raise ValueError("the set or its branch has no name")

    discovered = not fields.get("path", str)
    paths = root.discovered(name) if discovered else root.recorded(name)
    members = [load_member(member) for member in fields.children("members")]
    if not members:
        raise ValueError("the set has no members")
    if not discovered:
        members = [member._replace(path=paths.worktree(member.name)) for member in members]

    sandbox = fields.optional("sandbox", str)
    return Record(
        name=name,
        paths=paths,
        branch=branch,
        members=tuple(members),
        host=fields.get("host", str),
        created=fields.time("created"),
        agent=fields.optional("agent", str),
        terminal=fields.optional("terminal", str),
        sandbox=Sandbox(sandbox) if sandbox else None,
        subshell=fields.optional("subshell", bool),
        team=fields.optional("team", str),
        prompt=fields.optional("prompt", str),
        issue=fields.optional("issue", str),
        parent=fields.optional("parent", str),
        port_blocks=tuple(fields.list_of("port_blocks", int)),
        discovered=discovered,
    )
