"""Files as format 1 wrote them. They must open in every later release, so never edit these."""

import json

from support.world import write

MEMBER = {
    "name": "api",
    "source": "HOME/code/api",
    "path": "HOME/polytree/f/api",
    "branch": "f",
    "base": "refs/remotes/origin/main",
    "base_start": "COMMIT",
    "start": "COMMIT",
    "trunk": "refs/remotes/origin/main",
    "remote": "origin",
    "push_remote": "origin",
    "push_branch": None,
    "made_branch": True,
    "origin": "own",
    "port": 20000,
}
RECORD = {
    "name": "f",
    "path": "HOME/polytree/f",
    "state_dir": "HOME/polytree/.poly/sets/f",
    "branch": "f",
    "members": [MEMBER],
    "host": "api",
    "created": 1798873200.5,
    "agent": "codex",
    "terminal": None,
    "sandbox": None,
    "subshell": None,
    "team": "t",
    "prompt": None,
    "issue": "7",
    "port_blocks": [20000],
}
JOURNAL = {
    "operation": "create",
    "record": RECORD,
    "details": {"before": None, "making": [["api", ["COMMIT", "COMMIT"], True, None]]},
}
ITEM = {
    "member": MEMBER,
    "admin": "HOME/code/api/.git/worktrees/api",
    "head": "COMMIT",
    "branches": [["f", "COMMIT"]],
    "checked_out": "f",
    "delete_branch": True,
    "branch_config": [["branch.f.description", "mine"]],
    "excludes": ["/notes"],
    "submodules": [],
    "staged": False,
    "rebuild": [
        {"submodule": "", "commit": "COMMIT", "paths": ["README"], "umask": 18, "options": []}
    ],
    "copies": [],
}
ENTRY = {
    "record": RECORD,
    "items": [ITEM],
    "whole": True,
    "removed": 1798873300.5,
    "phase": "stowed",
    "half_made": False,
    "expired": True,
}


def store(world, path, data):
    """Store the file beside the worktree that it describes."""
    api = world.repo("api")
    world.git(api, "worktree", "add", "-q", "-b", "f", world.root / "f/api")
    content = json.dumps({"format": 1} | data).replace("COMMIT", world.head(api))
    return write(world.root / ".poly" / path, content.replace("HOME", str(world.home))).parent


def test_a_stored_record_opens(world):
    store(world, "sets/f/record.json", RECORD)
    (found,) = world.json("status", "f")["sets"]
    assert found["agent"] == "codex"
    assert found["team"] == "t"
    assert found["issue"] == "7"
    assert found["repos"][0]["port"] == 20000


def test_a_stored_journal_can_be_undone(world):
    store(world, "journal/f.json", JOURNAL)
    assert world.json("list")["sets"][0]["incomplete"]
    world.poly("rm", "f", "-y")
    world.assert_nothing_made(world.code / "api")


def test_a_stored_trash_entry_can_be_restored(world):
    entry = store(world, "trash/20270102-070140.500000-f/entry.json", ENTRY)
    api, member = world.code / "api", world.root / "f/api"
    write(member / "notes", "mine")
    (member / "README").unlink()
    for part, source in (("files", member), ("git", api / ".git/worktrees/api")):
        (entry / part).mkdir()
        source.rename(entry / part / "api")
    write(entry / "git/api/commondir", f"{api}/.git\n")
    world.git(api, "branch", "-D", "f")
    world.poly("restore", "f")
    assert (member / "notes").read_text() == "mine"
    assert world.git(member, "status", "-sb") == "## f"
    assert world.git(api, "config", "branch.f.description") == "mine"
