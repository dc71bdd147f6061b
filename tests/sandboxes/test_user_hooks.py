"""The user's git hooks are never skipped in a sandboxed set, and never run outside it."""

import pytest

from support.sandboxes import SandboxedSet
from support.world import linux_only, need, script, write

pytestmark = linux_only

NOTE = 'echo "${POLY_SANDBOX:-outside}" >> ran.log'
COMMIT = "git commit -q --allow-empty -m inside"


@pytest.fixture
def unmade_os(world):
    return SandboxedSet(world, "os")


def hook(sandbox, event, body):
    return script(sandbox.api / ".git/hooks" / event, body)


def ran(sandbox):
    log = sandbox.folder / "api/ran.log"
    return log.read_text().split() if log.exists() else []


def commit_outside(world, sandbox, **options):
    write(sandbox.folder / "api/README", "edited\n")
    return world.poly("commit", "--set", "f", "-a", "-m", "outside", **options)


def test_a_hook_runs_inside_for_the_agent_and_for_us(world, sandbox):
    hook(sandbox, "pre-commit", NOTE)
    sandbox.agent(COMMIT)
    commit_outside(world, sandbox)
    assert ran(sandbox) == [sandbox.kind] * 2


def test_a_hook_from_the_config_runs_inside_for_the_agent_and_for_us(world, os_sandbox):
    world.config("hook.note.event", "pre-commit", "reference-transaction")
    world.config("hook.note.command", f"{NOTE}; :")
    os_sandbox.agent(COMMIT)
    commit_outside(world, os_sandbox)
    version = world.git(world.home, "version").split()[2].split(".")
    has_config_hooks = (int(version[0]), int(version[1])) >= (2, 54)
    assert ran(os_sandbox) == (["os", "os"] if has_config_hooks else [])


def test_a_hook_in_a_folder_of_the_users_stops_the_agents_commit(world, os_sandbox):
    script(world.home / "dotfiles/check", "exit 1")
    (world.home / "hooks").mkdir()
    (world.home / "hooks/pre-commit").symlink_to(world.home / "dotfiles/check")
    world.config("core.hooksPath", "~/hooks")
    os_sandbox.agent(f"refused '{COMMIT}'")


def test_hooks_that_an_install_generates_run_and_can_be_written_again(world, unmade_os):
    world.git(unmade_os.api, "config", "core.hooksPath", ".husky/_")
    script(unmade_os.api / ".husky/_/pre-commit", NOTE)
    unmade_os.make().agent(f"touch .husky/_/again; {COMMIT}")
    assert ran(unmade_os) == ["os"]


def test_a_hook_sees_what_we_are_committing_and_can_stop_it(world, os_sandbox):
    hook(os_sandbox, "pre-commit", "! git diff --cached | grep edited")
    assert "+edited" in commit_outside(world, os_sandbox, code=1).stderr
    assert os_sandbox.subjects(os_sandbox.api) == ["start"]


def test_what_hooks_stage_and_add_to_the_message_is_committed(world, os_sandbox):
    hook(os_sandbox, "pre-commit", "echo formatted > README; git add README")
    hook(os_sandbox, "commit-msg", 'echo "Change-Id: 1" >> "$1"')
    commit_outside(world, os_sandbox)
    assert world.git(os_sandbox.api, "show", "f:README") == "formatted"
    assert "Change-Id: 1" in world.git(os_sandbox.api, "log", "-1", "--format=%B", "f")
    assert world.status(os_sandbox.folder / "api") == ""


def test_a_push_hook_runs_inside_is_told_the_refs_and_can_stop_the_push(world, os_sandbox):
    os_sandbox.agent(COMMIT)
    hook(os_sandbox, "pre-push", 'read ref rest; echo "$POLY_SANDBOX $1 $ref" >> ran.log; exit 1')
    world.poly("push", "f", code=1)
    assert ran(os_sandbox) == ["os", "origin", "refs/heads/f"]
    assert world.branches(world.remote("api")) == ["main"]


def test_a_direct_merge_runs_the_push_hook_inside(world, os_sandbox):
    os_sandbox.agent(f"echo 1 > new; git add new; {COMMIT}")
    hook(os_sandbox, "pre-push", NOTE)
    world.poly("merge", "f", "--direct", "-y")
    assert ran(os_sandbox) == ["os"]


def test_sync_runs_its_hooks_inside(world, os_sandbox):
    os_sandbox.agent(COMMIT)
    hook(os_sandbox, "post-rewrite", NOTE)
    world.upstream("api", {"new": "1"})
    world.poly("sync", "f")
    assert ran(os_sandbox) == ["os"]


def test_after_leaving_the_sandbox_hooks_run_outside(world, os_sandbox):
    os_sandbox.agent("true")
    world.poly("link", "f", "--sandbox", "none", "--prompt", "true")
    hook(os_sandbox, "pre-commit", NOTE)
    commit_outside(world, os_sandbox)
    assert ran(os_sandbox) == ["outside"]


def test_git_lfs_still_uploads_when_we_push(world, unmade_os):
    (world.bin / "git-lfs").symlink_to(need("git-lfs"))
    world.git(unmade_os.api, "lfs", "install")
    member = unmade_os.make().folder / "api"
    unmade_os.agent("true")
    world.git(member, "lfs", "track", "big")
    write(member / "big", "large")
    world.poly("commit", "--set", "f", "-A", "-m", "big")
    world.poly("push", "f")
    assert list(world.remote("api").glob("lfs/objects/*/*/*"))


def test_a_push_hook_finds_what_is_new_by_the_upstream(world, os_sandbox):
    world.commit(os_sandbox.folder / "api", {"one": "1"}, "one")
    world.poly("push", "f")
    world.commit(os_sandbox.folder / "api", {"two": "2"}, "two")
    hook(os_sandbox, "pre-push", "git log --format=%s @{upstream}.. >> ran.log")
    world.poly("push", "f")
    assert ran(os_sandbox) == ["two"]


def test_a_stacked_set_runs_no_hook_outside_on_its_parents_files(world, os_sandbox):
    os_sandbox.agent(COMMIT)
    hook(os_sandbox, "post-checkout", f"touch {world.home}/ran")
    world.new("child", "--on", "f")
    assert not (world.home / "ran").exists()
