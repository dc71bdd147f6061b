"""An install starts as soon as its own member is checked out, and goes if the creation fails."""

import json
import os
import signal

import pytest

from support.world import script, until, write

NODE = {"package.json": "{}", "package-lock.json": "{}"}
STAGES = ["fetch", "checkout", "hook"]


def waiting_for(gate):
    """Shell code that fails if the file has not appeared after a long time."""
    return f"for _ in $(seq 1000); do [ -e {gate} ] && break; sleep 0.02; done; [ -e {gate} ]"


def slow_repo(world, stage, code):
    """A repo, lib, in which that stage runs the shell code first, and fails if that does."""
    lib = world.repo("lib", {".gitattributes": "README filter=slow\n"})
    program = script(world.base / "slow", code)
    if stage == "fetch":
        world.git(lib, "config", "remote.origin.uploadpack", f"{program} && git-upload-pack")
    elif stage == "checkout":
        world.git(lib, "config", "filter.slow.smudge", f"{program} && cat")
        world.git(lib, "config", "filter.slow.clean", "cat")
        world.git(lib, "config", "filter.slow.required", "true")
    else:
        script(lib / ".git/hooks/post-checkout", program)
    return lib


def endless_install(world):
    """Makes api, whose install goes on writing, ignores SIGTERM, and has started a daemon."""
    api = world.repo("api", NODE)
    write(api / ".env", "SECRET=1\n")
    world.config("poly.reuseInstalls", "false")
    pids = world.base / "pids"
    (world.bin / "npm").unlink(missing_ok=True)
    script(
        world.bin / "npm",
        f"""trap '' TERM
        python3 -c 'import os, time; os.setsid(); time.sleep(90)' &
        echo $$ $! >{pids}.new; mv {pids}.new {pids}
        while :; do mkdir -p "$PWD/node_modules/x"; sleep 0.01; done""",
    )
    return api, pids


def assert_all_gone(world, pids, *repos):
    assert [pid for pid in map(int, pids.read_text().split()) if world.is_running(pid)] == []
    world.assert_nothing_made(*repos)
    for repo in repos:
        assert "git poly" not in (repo / ".git/info/exclude").read_text()


@pytest.mark.parametrize("stage", STAGES)
def test_an_install_does_not_wait_for_a_slow_sibling(world, stage):
    gate = world.base / "installed"
    write(world.repo("api", NODE) / ".env", "A=1\n")
    slow_repo(world, stage, waiting_for(gate))
    calls = world.recorder("npm", f"open('.env'); open({str(gate)!r}, 'w')")
    world.config("poly.reuseInstalls", "false")
    assert world.repos_in("new", "f", "--no-launch")["api"]["setup"] == [".env", "npm ci"]
    assert len(calls()) == 1


@pytest.mark.parametrize("flags", [[], ["--no-fetch"], ["-j2"]])
def test_the_users_own_install_does_not_wait_either(world, flags):
    gate = world.base / "installed"
    slow_repo(world, "checkout", waiting_for(gate))
    api = world.repo("api", {"setup.sh": f"touch {gate}\n"})
    world.git(api, "config", "poly.install", "sh setup.sh")
    assert world.repos_in("new", "f", "--no-launch", *flags)["api"]["setup"] == ["install"]


def test_add_gives_its_members_a_head_start(world):
    gate = world.base / "installed"
    world.repo("docs")
    world.new("f")
    slow_repo(world, "fetch", waiting_for(gate))
    world.git(world.repo("api"), "config", "poly.install", f"touch {gate}")
    assert world.repos_in("add", "lib", "api", "--set", "f")["api"]["setup"] == ["install"]


def test_an_install_waits_for_its_own_fetch(world):
    gate = world.base / "installed"
    api = world.repo("api")
    slow_repo(world, "checkout", waiting_for(gate))
    newest = world.upstream("api", {"README": "newer\n"})
    world.git(api, "config", "remote.origin.uploadpack", "sleep 0.3; git-upload-pack")
    world.git(api, "config", "poly.install", f"(cat README; git rev-parse HEAD) >{gate}")
    world.new("f")
    assert gate.read_text() == f"newer\n{newest}\n"


@pytest.mark.parametrize("stage", STAGES)
def test_a_failing_sibling_ends_the_install_and_leaves_nothing(world, stage):
    api, pids = endless_install(world)
    lib = slow_repo(world, stage, f"{waiting_for(pids)}; exit 1")
    result = world.poly("new", "f", "--no-launch", code=4 if stage == "fetch" else 1)
    assert "Nothing was created" in result.stderr
    assert result.stderr.startswith("error: lib: ")
    assert "api:" not in result.stderr
    assert list(world.root.glob(".poly/trash/*")) == []
    assert_all_gone(world, pids, api, lib)


def test_a_failed_add_leaves_the_set_as_it_was(world):
    docs = world.repo("docs")
    world.git(docs, "config", "poly.env", "API={port:api}")
    folder = world.new("f")
    before = world.state(folder / "docs")
    _, pids = endless_install(world)
    slow_repo(world, "hook", f"{waiting_for(pids)}; exit 1")
    world.poly("add", "api", "lib", "--set", "f", code=1)
    assert list(world.repos_in("status", "f")) == ["docs"]
    assert world.state(folder / "docs") == before
    assert not (folder / "api").exists()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_creation_ends_the_install(world, number):
    api, pids = endless_install(world)
    lib = slow_repo(world, "fetch", waiting_for(world.base / "go"))
    with world.start("git-poly", "new", "f", "--no-launch") as child:
        until(pids.exists)
        child.send_signal(number)
        child.communicate(timeout=20)
    write(world.base / "go")
    if number == signal.SIGKILL:
        world.poly("doctor", "--fix", code=None)
    assert_all_gone(world, pids, api, lib)


def test_the_set_is_kept_once_it_is_made_though_an_install_still_runs(world):
    _, pids = endless_install(world)
    slow_repo(world, "fetch", waiting_for(pids))
    with world.start("git-poly", "new", "f", "--no-launch") as child:
        until(lambda: list(world.root.glob("f/*.code-workspace")))
        until((world.root / ".poly/sets/f/members/lib").exists)
        child.terminate()
        assert "the set is made, but not set up" in child.communicate(timeout=20)[1]
    shell, daemon = map(int, pids.read_text().split())
    assert not world.is_running(shell)
    if world.is_running(daemon):
        os.kill(daemon, signal.SIGKILL)
    assert list(world.repos_in("status", "f")) == ["api", "lib"]


def test_a_failed_early_install_keeps_the_set_and_runs_once(world):
    runs = world.base / "runs"
    world.git(world.repo("api"), "config", "poly.install", f"echo run >>{runs}; exit 7")
    slow_repo(world, "checkout", waiting_for(runs))
    error = world.poly("new", "f", "--no-launch", code=1).stderr
    assert "api: install failed with exit code 7" in error
    assert "The set is kept" in error
    assert runs.read_text() == "run\n"


@pytest.mark.parametrize("how", ["install", "make", "hook", "husky", "git poly"])
def test_what_may_use_the_set_waits_for_it(world, how):
    seen = world.base / "seen"
    look = f"cat ../lib/README >>{seen} || true"
    api = world.repo("api", {"tools/Makefile": f"all:\n\tcd .. && {look}\n"})
    slow_repo(world, "fetch", "sleep 0.4")
    world.upstream("lib", {"README": "newer\n"})
    if how == "hook":
        script(api / ".git/hooks/post-checkout", look)
    elif how == "husky":
        script(api / ".husky/_/post-checkout", f"sh {api}/.husky/post-checkout")
        write(api / ".husky/post-checkout", look)
        world.git(api, "config", "core.hooksPath", ".husky/_")
    else:
        asking = f'cat "$(git poly paths f | tail -1)/README" >>{seen} || true'
        commands = {"install": look, "make": "make -C tools", "git poly": asking}
        world.git(api, "config", "poly.install", commands[how])
    world.new("f")
    assert seen.read_text() == "newer\n"


def test_an_install_sees_what_a_siblings_hook_writes_for_it(world):
    world.git(world.repo("api"), "config", "poly.install", "cp made.log copy.log")
    script(world.repo("lib") / ".git/hooks/post-checkout", "sleep 0.3; touch ../api/made.log")
    assert (world.new("f") / "api/copy.log").exists()


def test_slow_checkouts_do_not_hold_up_a_member_that_is_done(world):
    gate = world.base / "installed"
    api = world.repo("api")
    world.git(api, "config", "poly.install", f"touch {gate}")
    world.git(api, "config", "remote.origin.uploadpack", "sleep 0.2; git-upload-pack")
    world.config("filter.slow.smudge", f"{script(world.base / 'slow', waiting_for(gate))} && cat")
    world.config("filter.slow.clean", "cat")
    world.config("filter.slow.required", "true")
    for name in ("lib1", "lib2"):
        world.repo(name, {".gitattributes": "README filter=slow\n"}, clone=["--no-checkout"])
    assert world.repos_in("new", "f", "--no-launch", "-j2")["api"]["setup"] == ["install"]


@pytest.mark.parametrize("path", ["README", "notes.txt", "notes.log", ".env"])
def test_an_undo_keeps_what_someone_wrote_in_a_ready_member(world, path):
    api, pids = endless_install(world)
    edit = f"sleep 0.05; echo mine >>{world.root}/f/api/{path}"
    lib = slow_repo(world, "fetch", f"[ -e {pids} ] || {{ {waiting_for(pids)}; {edit}; }}; exit 1")
    error = world.poly("new", "f", "--no-launch", code=4).stderr
    [saved] = world.root.glob(f".poly/trash/*/files/api/{path}")
    assert "mine" in saved.read_text()
    assert f"meanwhile is in ~/{saved.parents[1].relative_to(world.home)}" in error
    assert_all_gone(world, pids, api, lib)


def fail_after(world, code):
    """Have `new` fail once api is installed, and the code has run in it. Returns the error."""
    member, installed = world.root / "f/api", world.root / ".poly/sets/f/members/api/installed.json"
    wait = f"until grep -qs folders.*node_modules {installed}; do sleep 0.02; done; sleep 0.05"
    slow_repo(world, "hook", f"{wait}; unset GIT_DIR; cd {member} && ({code}); exit 1")
    script(
        world.bin / "fake-npm", "mkdir -p node_modules .husky/_; touch node_modules/p .husky/_/h"
    )
    (world.bin / "fake-npm").rename(world.bin / "npm")
    world.config("poly.reuseInstalls", "false")
    return world.poly("new", "f", "--no-launch", code=1).stderr


@pytest.fixture
def api_with_everything(world):
    world.repo("sub", register=False)
    api = world.repo("api", NODE | {".gitignore": ".env\nconf/\nnode_modules/\n.husky/_/\n"})
    world.add_submodule(api, "sub")
    write(api / ".env", "SECRET=1\n")
    write(api / "conf/a/local.ini")
    world.git(api, "config", "poly.copy", "conf")
    world.git(api, "config", "poly.env", "PORT={port}")


def test_what_our_own_setup_wrote_does_not_go_to_the_trash(world, api_with_everything):
    assert "meanwhile" not in fail_after(world, "true")
    assert list(world.root.glob(".poly/trash/*")) == []


@pytest.mark.parametrize(
    ("work", "look"),
    [
        ("echo mine >README; git add README; echo api >README", "git show :README"),
        ("git checkout -q --detach; git commit -q --allow-empty -m mine", "git log -1"),
        ("git update-index --assume-unchanged README; echo mine >README", "cat README"),
        ("echo mine >node_modules/p", "cat node_modules/p"),
        ("echo mine >sub/.env", "cat sub/.env"),
        ("echo mine >conf/a/more.ini", "cat conf/a/more.ini"),
        ("echo mine >conf/a/local.ini", "cat conf/a/local.ini"),
        (
            "cd sub; git switch -qc fix; git commit -q --allow-empty -m mine; git switch -qd HEAD^",
            "git -C sub log -1 fix",
        ),
    ],
)
def test_work_that_git_status_does_not_show_can_be_restored(world, api_with_everything, work, look):
    assert "meanwhile" in fail_after(world, work)
    world.collect_garbage(world.code / "api")
    world.poly("restore", "f")
    assert "mine" in world.run("sh", "-c", look, cwd=world.root / "f/api").stdout
    assert "/.env" in (world.code / "api/.git/info/exclude").read_text()


def test_a_file_in_the_folder_of_a_submodule_that_is_still_to_come_is_kept(
    world, api_with_everything
):
    index = world.code / "api/.git/worktrees/api/index"
    work = f"{waiting_for(index)}; echo mine >{world.root}/f/api/sub/notes; exit 1"
    world.git(world.code / "api", "config", "remote.origin.uploadpack", f"{work};")
    assert "meanwhile" in world.poly("new", "f", "--no-launch", code=4).stderr
    [saved] = world.root.glob(".poly/trash/*/files/api/sub/notes")
    assert saved.read_text() == "mine\n"


@pytest.mark.parametrize("flags", [[], ["--no-fetch"]])
@pytest.mark.parametrize("path", [".gitignore", "notes.txt", "notes.log"])
def test_what_was_written_during_a_checkout_that_fails_is_kept(world, path, flags):
    mark = world.base / "written"
    work = f"[ -e {mark} ] || echo mine >>{world.root}/f/lib/{path}; touch {mark}; exit 1"
    lib = slow_repo(world, "checkout", work)
    error = world.poly("new", "f", "--no-launch", *flags, code=1).stderr
    assert "'slow' filter" in error
    [saved] = world.root.glob(f".poly/trash/*/files/lib/{path}")
    assert "mine" in saved.read_text()
    assert world.git(lib, "branch", "--list", "f") == ""


def test_restoring_a_half_checkout_says_what_is_missing(world):
    unlocked = world.base / "unlocked"
    slow_repo(world, "checkout", f"[ -e {unlocked} ] || ! echo mine >{world.root}/f/lib/notes")
    world.poly("new", "f", "--no-launch", code=1)
    messages = world.poly("restore", "f").stderr
    assert "lib: git could not check out README" in messages
    assert "git poly add --set f" in messages

    unlocked.touch()
    world.git(world.root / "f/lib", "checkout-index", "--all", "--quiet", code=None)
    assert world.git(world.root / "f/lib", "status", "--porcelain") == "?? notes"


def test_a_crash_does_not_keep_a_member_for_line_ends_that_were_always_wrong(world):
    api = world.repo("api", {"dos.txt": "a\r\n"})
    world.upstream("api", {".gitattributes": "*.txt text eol=lf\n"})
    world.git(api, "fetch", "-q")
    assert "crlf" in world.git(api, "ls-files", "--eol", "dos.txt")
    mark = world.base / "hook ran"
    script(api / ".git/hooks/post-checkout", f"touch dos.txt '{mark}'; sleep 60")
    with world.start("git-poly", "new", "f", "--no-launch") as child:
        until(mark.exists)
        child.kill()
    assert world.git(world.root / "f/api", "diff", "--name-only") == "dos.txt"
    world.poly("doctor", "--fix", code=None)
    world.assert_nothing_made(api)


def test_a_moved_base_does_not_revert_what_someone_committed_during_the_fetch(world):
    index = world.code / "lib/.git/worktrees/lib/index"
    work = f"cd {world.root}/f/lib; unset GIT_DIR; echo mine >README; git commit -qam mine"
    slow_repo(world, "fetch", f"{waiting_for(index)}; sleep 0.05; ({work}) >&2; true")
    world.upstream("lib", {"other": "1"})
    error = world.poly("new", "f", "--no-launch", code=5).stderr
    assert "written during the fetch" in error
    assert world.git(world.code / "lib", "show", "f:README") == "mine"


def test_a_moved_base_does_not_overwrite_what_someone_wrote_during_the_fetch(world):
    index = world.code / "lib/.git/worktrees/lib/index"
    edit = f"sleep 0.05; echo mine >{world.root}/f/lib/README"
    slow_repo(world, "fetch", f"{waiting_for(index)}; {edit}")
    world.upstream("lib", {"other": "1"})
    assert "README was written during" in world.poly("new", "f", "--no-launch", code=5).stderr
    [saved] = world.root.glob(".poly/trash/*/files/lib/README")
    assert saved.read_text() == "mine\n"


@pytest.mark.parametrize("stage", ["checkout", "hook"])
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_no_filter_or_hook_outlives_the_undo(world, stage, number):
    pids = world.base / "pids"
    lib = slow_repo(world, stage, f"echo $$ >{pids}.new; mv {pids}.new {pids}; sleep 60")
    with world.start("git-poly", "new", "f", "--no-launch") as child:
        until(pids.exists)
        child.send_signal(number)
        child.communicate(timeout=20)
    world.poly("doctor", "--fix", code=None)
    assert_all_gone(world, pids, lib)


def test_a_branch_that_needs_consent_gets_no_head_start(world):
    write(world.repo("api") / ".env", "SECRET=1\n")
    world.repo("lib")
    world.upstream("api", NODE | {"package.json": json.dumps({"name": "x"})}, branch="f")
    calls = world.recorder("npm")
    result = world.poly("new", "f", "--existing", "-r", "api", "-r", "lib", "--no-launch")
    assert result.stderr.count("api: not set up") == 1
    assert calls() == []
    assert not (world.root / "f/api/.env").exists()
