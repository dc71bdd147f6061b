"""Each kind of work that a removal could lose, and how to leave it in a member."""

from support.world import write


def conflict(world, member):
    world.git(member, "branch", "other", "HEAD")
    world.commit(member, {"README": "mine\n"})
    world.git(member, "switch", "-q", "other")
    world.commit(member, {"README": "theirs\n"})
    world.commit(member, {"later": "1"})
    world.git(member, "switch", "-q", "f")


def modified(world, member):
    write(member / "README", "edited\n")


def staged(world, member):
    write(member / "new", "only in the index\n")
    world.git(member, "add", "new")
    (member / "new").unlink()


def untracked(world, member):
    world.config("status.showUntrackedFiles", "no")
    write(member / "deep/new")


def assume_unchanged(world, member):
    world.git(member, "update-index", "--assume-unchanged", "README")
    modified(world, member)


def skip_worktree(world, member):
    world.git(member, "update-index", "--skip-worktree", "README")
    modified(world, member)


def rebase(world, member):
    conflict(world, member)
    world.git(member, "rebase", "other", code=1)
    world.git(member, "branch", "-D", "other")


def merge(world, member):
    conflict(world, member)
    world.git(member, "merge", "other", code=1)
    world.git(member, "branch", "-D", "other")


def cherry_pick(world, member):
    conflict(world, member)
    world.git(member, "cherry-pick", "other~", "other", code=1)
    world.git(member, "branch", "-D", "other")


def bisect(world, member):
    for number in range(3):
        world.commit(member, {"n": str(number)})
    world.git(member, "bisect", "start", "HEAD", "HEAD~3")


def detached(world, member):
    world.git(member, "switch", "-q", "--detach")
    world.commit(member, {"lonely": "1"})


def locked(world, member):
    world.git(member, "worktree", "lock", "--reason", "on a stick", ".")


RISKS = {
    modified: "1 modified",
    staged: "1 staged",
    untracked: "1 untracked",
    assume_unchanged: "hidden",
    skip_worktree: "hidden",
    rebase: "a rebase is in progress",
    merge: "a merge is in progress",
    cherry_pick: "a cherry-pick is in progress",
    bisect: "a bisect is in progress",
    detached: "only on a detached HEAD",
    locked: "locked: on a stick",
}
