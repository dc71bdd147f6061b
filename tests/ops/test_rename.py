import json

import pytest

from support.world import linux_only, script, write


def test_a_name_taken_in_one_repo_renames_none(world, ahead):
    world.upstream("web", {"x": "1"}, "taken")
    assert "origin/taken" in world.poly("rename", "taken", "--set", "f", code=5).stderr
    assert world.branches(world.code / "api") == ["f", "main"]
    world.poly("rename", "g", "--set", "f")


def test_rm_knows_a_renamed_branch_as_the_sets_own(world, ahead):
    world.poly("rename", "g", "--set", "f")
    world.poly("rm", "g", "-y")
    assert world.branches(world.code / "api") == ["g", "main"]
    assert world.branches(world.code / "docs") == ["main"]


@pytest.mark.parametrize("naming", ["rename", "branch -m"])
def test_a_placeholder_is_not_pushed_until_it_is_named(world, naming):
    api, _ = world.pair()
    config = (api / ".git/config").read_text()
    made = world.json("new")["sets"][0]
    member = world.root / made["name"] / "api"
    assert made["branch"] == f"poly/{made['name']}"
    assert "unnamed" in world.poly("list").stdout
    world.commit(member, {"x": "1"})
    assert "git poly rename" in world.poly("push", cwd=member, code=5).stderr
    pushing = ("git", "push", "origin", "HEAD")
    assert "hint: name this branch" in world.run(*pushing, cwd=member, code=128).stderr
    world.git(member, "fetch", "-q")
    world.git(api, "push", "-q", "origin", "main")
    if naming == "rename":
        world.poly("rename", "f", cwd=member)
        assert (api / ".git/config").read_text() == config
        assert "unnamed" not in world.poly("list").stdout
    else:
        world.git(member, "branch", "-m", "f")
    world.poly("push", "f")
    assert world.branches(world.remote("api")) == ["f", "main"]


def branches_of(world, folder):
    """For api and web, the branch that is checked out and all that the clone has."""
    return [
        (world.git(folder / name, "branch", "--show-current"), world.branches(world.code / name))
        for name in ("api", "web")
    ]


UNCHANGED = [("f", ["f", "main"])] * 2
RENAMED = [("g", ["g", "main"])] * 2


def test_the_branch_keeps_its_config_and_its_reflog(world, folder):
    api = folder / "api"
    world.commit(api, {"x": "1"}, "first step")
    world.git(api, "config", "branch.f.description", "notes")
    world.poly("rename", "g", "--set", "f")
    assert world.git(api, "config", "--get-regexp", "description") == "branch.g.description notes"
    assert "first step" in world.git(api, "reflog", "g")


def test_a_dry_run_renames_nothing(world, folder):
    assert "would rename f to g" in world.poly("rename", "g", "-n", "--set", "f").stdout
    assert branches_of(world, folder) == UNCHANGED


@pytest.mark.parametrize("name", ["f/x", "F", "F/x"])
def test_a_name_that_cannot_stand_beside_the_old_one_takes_two_steps(world, folder, name):
    hint = world.json("rename", name, "--set", "f", code=5)["error"]["hint"]
    assert branches_of(world, folder) == UNCHANGED
    world.run("sh", "-c", hint.partition(": ")[2])
    world.poly("rename", name, "--set", "f")
    assert branches_of(world, folder) == [(name, [name, "main"])] * 2


def test_a_member_on_the_new_branch_is_adopted(world, folder):
    world.git(folder / "api", "switch", "-q", "-c", "g")
    world.poly("rename", "g", "--set", "f")
    assert branches_of(world, folder) == [("g", ["f", "g", "main"]), ("g", ["g", "main"])]


def test_a_member_on_another_branch_stops_the_rename(world, folder):
    world.git(folder / "web", "switch", "-q", "-c", "other")
    assert "web: it is on 'other'" in world.poly("rename", "g", "--set", "f", code=5).stderr
    assert world.branches(world.code / "api") == ["f", "main"]


def test_the_default_branch_is_not_adopted(world):
    api = world.repo("api")
    folder = world.new("f")
    world.git(api, "switch", "-q", "--detach")
    world.git(folder / "api", "switch", "-q", "main")
    assert "default branch" in world.poly("rename", "main", "--set", "f", code=5).stderr


def reject_ref_updates(clone, pattern):
    """Make git refuse each ref update whose line `OLD NEW REF` matches."""
    body = f'[ "$1" != prepared ] || ! grep -q "{pattern}"'
    return script(clone / ".git/hooks/reference-transaction", body)


def test_a_failure_in_the_last_member_undoes_the_others(world, folder):
    write(world.code / "web/.git/worktrees/web/HEAD.lock")
    assert "Nothing was renamed." in world.poly("rename", "g", "--set", "f", code=1).stderr
    assert branches_of(world, folder) == UNCHANGED


def test_a_rename_that_cannot_be_undone_says_so_and_is_finished_later(world, folder):
    lock = write(world.code / "web/.git/worktrees/web/HEAD.lock")
    hook = reject_ref_updates(world.code / "api", " 00* refs/heads/g")
    assert "could not be undone" in world.poly("rename", "g", "--set", "f", code=1).stderr
    lock.unlink()
    hook.unlink()
    world.commit(folder / "web", {"x": "1"}, "made in between")
    world.poly("doctor", "--fix", code=None)
    assert branches_of(world, folder) == RENAMED
    assert world.git(folder / "web", "log", "-1", "--format=%s") == "made in between"


def test_a_rename_that_the_first_release_left_half_done_is_finished(world, folder):
    record = json.loads((world.root / ".poly/sets/f/record.json").read_text())
    for holder in (record, *record["members"]):
        holder["branch"] = "g"
    details = {"old": {"api": "f", "web": "f"}}
    journal = {"format": 1, "operation": "rename", "record": record, "details": details}
    write(world.root / ".poly/journal/f.json", json.dumps(journal))
    world.git(folder / "api", "branch", "-m", "g")
    assert "finished an interrupted rename" in world.poly("rename", "g", "--set", "f").stderr
    assert branches_of(world, folder) == RENAMED


# Moves HOME to a small disk, and there renames with more and more room until that works.
FILLING_DISK = """
cp -a "$HOME" "$TMPDIR/home" && mount -t tmpfs -o size=8m none "$HOME" || exit
cp -a "$TMPDIR/home/." "$HOME" && cd "$HOME" || exit
for room in 0 $(seq 256 4 400); do
    cat /dev/zero >filler 2>/dev/null
    truncate -s "-${room}K" filler
    git poly rename g --set f --no-fetch >/dev/null 2>&1
    code=$?
    rm filler
    echo $code $(ls polytree/.poly/journal) $(for name in api web; do
        git -C polytree/f/$name branch --format='%(HEAD)%(refname:short)'
        git -C code/$name config --name-only --get-regexp description
    done)
    [ $code = 0 ] && break
done
"""


@linux_only
def test_on_a_full_disk_a_rename_is_whole_or_undone(world, folder):
    for name in ("api", "web"):
        world.git(world.code / name, "config", "branch.f.description", "notes")
    *failures, last = world.run("unshare", "-rm", "sh", "-c", FILLING_DISK).stdout.splitlines()
    assert set(failures) == {"1 *f main branch.f.description *f main branch.f.description"}
    assert last == "0 *g main branch.g.description *g main branch.g.description"


def test_it_names_commits_that_only_the_old_pushed_branch_has(world, folder):
    world.commit(folder / "api", {"code": "1"})
    world.poly("push", "f")
    review = world.upstream("api", {"review": "1"}, "f")
    world.poly("list", "--fetch")
    assert review[:7] in world.poly("rename", "g", "--set", "f").stderr


def test_a_discovered_set_keeps_its_checkpoints(world):
    for clone in world.pair():
        world.git(clone, "worktree", "add", "-q", "-b", "h", world.home / "by-hand" / clone.name)
    member = world.home / "by-hand/api"
    before = world.commit(member, {"code": "1"})
    world.upstream("api", {"theirs": "1"})
    world.poly("sync", "h")
    world.poly("rename", "k", "--set", "h")
    world.poly("undo", "k")
    assert world.head(member) == before
