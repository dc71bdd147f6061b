import os
import shutil
import signal

import pytest

from support.world import script, until, write


def test_makes_the_branch_and_a_clean_worktree_in_each_repo(world):
    api, web = world.pair()
    before = (api / ".git/config").read_text()
    folder = world.new("feat/login")
    assert folder.name == "feat--login"
    for clone in (api, web):
        assert world.worktrees(clone) == [str(folder / clone.name)]
        assert world.git(folder / clone.name, "status", "-sb") == "## feat/login"
        assert world.status(clone) == ""
    assert (api / ".git/config").read_text() == before


def test_starts_from_the_fetched_tip_and_says_so(world):
    world.repo("api", {"old": "1"})
    tip = world.upstream("api", {"README": "newer\n", "old": None, "added": "2"})
    result = world.poly("new", "f", "--no-launch")
    assert result.stdout == f"  api  created  from origin/main {tip[:7]}\n"
    member = world.root / "f/api"
    assert world.head(member) == tip
    assert world.status(member) == ""
    assert not (member / "old").exists()


def test_attributes_that_the_fetch_brings_apply_to_unchanged_files(world):
    world.repo("api", {"a.txt": "one\n"})
    world.upstream("api", {".gitattributes": "*.txt text eol=crlf\n"})
    assert (world.new("f") / "api/a.txt").read_bytes() == b"one\r\n"


def test_post_checkout_sees_only_the_final_commit(world):
    api = world.repo("api")
    script(api / ".git/hooks/post-checkout", f'echo "$@ $(cat README)" >> {world.base}/seen')
    tip = world.upstream("api", {"README": "newer\n"})
    world.new("f")
    assert (world.base / "seen").read_text() == f"{'0' * 40} {tip} 1 newer\n"


def test_unreachable_remote_creates_nothing(world):
    api, web = world.pair()
    shutil.rmtree(world.remote("web"))
    error = world.poly("new", "f", "--no-launch", code=4).stderr
    assert "web: cannot reach" in error
    assert "--no-fetch" in error
    world.assert_nothing_made(api, web)
    world.new("f", "--no-fetch")


@pytest.mark.parametrize("where", ["local", "remote", "shallow"])
def test_an_existing_branch_is_never_shadowed(world, where):
    api = world.repo("api")
    web = world.repo("web", clone=["--depth=1"] if where == "shallow" else [])
    if where == "local":
        world.git(web, "branch", "f")
    else:
        world.upstream("web", {"x": "1"}, "f")
    assert "--existing" in world.poly("new", "f", "--no-launch", code=5).stderr
    world.assert_nothing_made(api)
    assert world.worktrees(web) == []
    assert world.branches(web) == (["f", "main"] if where == "local" else ["main"])


def test_a_name_that_the_remote_has_since_deleted_is_free(world):
    api = world.repo("api")
    world.upstream("api", {"x": "1"}, "f")
    world.git(api, "fetch", "-q")
    world.git(world.remote("api"), "branch", "-D", "f")
    world.git(api, "tag", "mine")
    world.config("fetch.pruneTags", "true")
    assert not (world.new("f") / "api/x").exists()
    assert world.git(api, "tag") == "mine"


def test_existing_takes_the_repos_that_have_the_branch(world):
    api, _ = world.pair()
    world.repo("docs")
    world.git(api, "branch", "f")
    tip = world.upstream("web", {"x": "1"}, "f")
    assert list(world.repos_in("new", "f", "--existing")) == ["api", "web"]
    assert world.head(world.root / "f/web") == tip
    assert world.git(world.root / "f/web", "rev-parse", "--abbrev-ref", "@{u}") == "origin/f"
    world.git(api, "branch", "g")
    assert (
        "new branch"
        in world.poly("new", "g", "--existing", "-r", "api", "-r", "docs", "--no-launch").stdout
    )
    world.poly("new", "nowhere", "--existing", "--no-launch", code=3)


def test_existing_refuses_a_branch_that_is_checked_out(world):
    world.pair()
    assert "checked out at" in world.poly("new", "main", "--existing", "--no-launch", code=5).stderr


def test_finds_the_default_branch_however_it_is_set_up(world):
    odd = world.repo("odd", init=["-b", "develop"], clone=["-o", "hub"])
    alone = world.repo("alone", init=["-b", "master"], remote=False)
    headless = world.repo("headless")
    world.git(headless, "remote", "set-head", "origin", "-d")
    world.upstream("headless", {"x": "1"}, "stable")
    world.git(world.remote("headless"), "symbolic-ref", "HEAD", "refs/heads/stable")
    for clone in (odd, alone):
        world.git(clone, "switch", "-qc", "elsewhere")
        world.commit(clone, {"stray": "1"})
    bases = {name: repo["base"] for name, repo in world.repos_in("new", "f").items()}
    assert bases == {"odd": "hub/develop", "alone": "master", "headless": "origin/stable"}
    assert not list(world.root.glob("f/*/stray"))


def test_follows_a_default_branch_that_was_renamed(world):
    world.repo("api")
    world.git(world.remote("api"), "branch", "-m", "main", "next")
    assert world.repos_in("new", "f")["api"]["base"] == "origin/next"


def test_the_order_of_bases(world):
    api, _ = world.pair()
    for name in ("api", "web"):
        for branch in ("dev", "rel", "hot"):
            world.upstream(name, {branch: "1"}, branch)
    world.git(api, "branch", "dev")  # a stale local twin must not win
    world.config("poly.base", "rel")
    world.git(api, "config", "poly.base", "dev")

    def bases(*args):
        return [repo["base"] for repo in world.repos_in("new", *args).values()]

    assert bases("a") == ["origin/dev", "origin/rel"]
    assert bases("b", "--base", "hot", "-r", "api:origin/main", "-r", "web") == [
        "origin/main",
        "origin/hot",
    ]
    assert bases("e", "-r", "api:origin") == ["origin/main"]
    world.git(api, "tag", "v1")
    assert bases("c", "-r", "api:v1") == [world.head(api)[:7]]
    assert (
        "'nope' is not a branch"
        in world.poly("new", "d", "--base", "nope", "--no-launch", code=3).stderr
    )


@pytest.mark.parametrize("kind", ["bare", "partial", "sparse", "sha256", "reftable"])
def test_unusual_clones_from_new_to_restore(world, kind, has_reftable):
    if kind == "reftable" and not has_reftable:
        kind = "plain"  # git before 2.45 has no such repos
    options = {
        "bare": {"clone": ["--bare"]},
        "partial": {"clone": ["--filter=blob:none", "--no-checkout"]},
        "sparse": {"clone": ["--sparse"]},
        "sha256": {"init": ["--object-format=sha256"]},
        "reftable": {"clone": ["--ref-format=reftable"]},
    }
    world.config("uploadpack.allowFilter", "true")
    api = world.repo("api", {"deep/file": "1"}, **options.get(kind, {}))
    tip = world.upstream("api", {"README": "2\n"})
    member = world.new("f") / "api"
    assert world.head(member) == tip
    assert world.status(member) == ""
    assert (member / "deep/file").exists() == (kind != "sparse")
    world.git(member, "switch", "-q", "--detach")
    world.commit(member, {"work": "1"})
    write(member / "staged")
    world.git(member, "add", "staged")
    before = world.state(member)
    world.poly("rm", "f", "-yf")
    world.collect_garbage(api)
    world.poly("restore", "f")
    assert world.state(member) == before
    world.git(api, "fsck", "--no-dangling")


def test_a_repo_with_no_commits_is_refused(world):
    api = world.repo("api")
    world.git(world.code, "init", "-q", "empty")
    error = world.poly("new", "f", "-r", "api", "-r", world.code / "empty", "--no-launch", code=5)
    assert "empty: the repo has no commits" in error.stderr
    world.assert_nothing_made(api)


@pytest.mark.parametrize("remote", [False, True])
@pytest.mark.parametrize(("have", "want"), [("feature/x", "feature"), ("feature", "feature/x")])
def test_a_name_cannot_be_both_a_branch_and_a_folder_of_branches(world, have, want, remote):
    api = world.repo("api")
    if remote:
        world.upstream("api", {"x": "1"}, have)
    else:
        world.git(api, "branch", have)
    assert "cannot exist beside" in world.poly("new", want, "--no-launch", code=5).stderr
    assert world.worktrees(api) == []
    assert want not in world.branches(api)


def test_bad_names_are_refused_with_the_cause(world):
    api = world.repo("api")
    for name in [
        "-x",
        "HEAD",
        "@",
        "@{-1}",
        "origin/main",
        "..",
        "x" * 300,
        "a b",
        "",
        "refs/heads/x",
        "a\nb",
    ]:
        assert world.poly("new", name, "--no-launch", code=2).stderr.startswith("error: ")
    world.assert_nothing_made(api)


def test_two_names_never_share_a_folder(world):
    world.repo("api")
    world.new("a/b")
    assert "share a folder" in world.poly("new", "a--b", "--no-launch", code=5).stderr
    assert "only in case" in world.poly("new", "A/B", "--no-launch", code=5).stderr
    mine = write(world.root / "mine/notes")
    world.poly("new", "mine", "--no-launch", code=5)
    assert mine.exists()


@pytest.mark.parametrize("name", ["größe-功能", "it's", "a;b$(touch${IFS}pwned)`x`"])
def test_odd_names_stay_text(world, name):
    world.pair()
    world.config("poly.postCreate", 'printf %s "$POLY_SET" > name.log')
    folder = world.new(name)
    assert (folder / "api/name.log").read_text() == name
    assert world.poly("paths", name, "--root").stdout == f"{folder}\n"
    world.poly("rm", name, "-y")
    world.poly("restore", name)
    assert not list(world.base.rglob("pwned"))


def test_a_failing_hook_undoes_everything(world):
    api, web = world.pair()
    script(web / ".git/hooks/post-checkout", "echo no thanks; exit 3")
    error = world.poly("new", "f", "--no-launch", code=1).stderr
    assert "web: the post-checkout hook failed" in error
    assert "no thanks" in error
    world.assert_nothing_made(api, web)


def test_what_cannot_be_undone_is_named(world):
    api = world.repo("api")
    script(api / ".git/hooks/post-checkout", "git commit -q --allow-empty -m mine; exit 1")
    assert "the branch 'f' was kept" in world.poly("new", "f", "--no-launch", code=1).stderr
    assert world.git(api, "log", "-1", "--format=%s", "f") == "mine"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("stuck_in", ["hook", "fetch"])
def test_a_signal_undoes_everything(world, number, stuck_in):
    api, web = world.pair()
    wait = f"touch {world.base}/waiting; sleep 60"
    if stuck_in == "hook":
        script(web / ".git/hooks/post-checkout", wait)
    else:
        world.git(web, "config", "remote.origin.uploadpack", f"{wait}; git-upload-pack")

    def heed_ctrl_c():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with world.start("git-poly", "new", "f", "--no-launch", preexec_fn=heed_ctrl_c) as child:
        until((world.base / "waiting").exists)
        child.send_signal(number)
        assert "Nothing was created" in child.communicate(timeout=20)[1]
    assert child.returncode == 130
    world.assert_nothing_made(api, web)


@pytest.mark.parametrize(("key", "verb"), [("smudge", "smudge"), ("process", "filter-process")])
def test_a_missing_filter_is_named(world, key, verb):
    api = world.repo("api")
    web = world.repo("web", {".gitattributes": "secret filter=crypt\n", "secret": "1"})
    world.git(web, "config", f"filter.crypt.{key}", f"no-such-crypt {verb}")
    world.git(web, "config", "filter.crypt.required", "true")
    assert "crypt' filter" in world.poly("new", "f", "--no-launch", code=1).stderr
    world.assert_nothing_made(api, web)


def test_the_repo_of_a_calling_hook_is_forgotten(world):
    api, web = world.pair()
    calls = world.recorder("claude")
    world.config("poly.postCreate", "env > env.log")
    env = {"GIT_DIR": str(api / ".git"), "GIT_INDEX_FILE": str(api / ".git/index")}
    world.run("git", "-c", "poly.host=web", "poly", "new", "f", env=env)
    assert world.worktrees(web) == [str(world.root / "f/web")]
    assert calls()[0]["cwd"].endswith("/web")
    assert not env.keys() & calls()[0]["env"].keys()
    assert "GIT_DIR" not in (world.root / "f/web/env.log").read_text()
    assert world.status(api) == ""


def test_fetches_wait_together(world):
    """Each fetch only ends once all ten have begun."""
    gate = world.base / "gate"
    gate.mkdir()
    barrier = script(
        world.base / "barrier",
        f"touch {gate}/$$; for i in $(seq 400); do [ $(ls {gate} | wc -l) -ge 10 ] && exec "
        'git-upload-pack "$@"; sleep 0.05; done; exit 1',
    )
    for number in range(10):
        world.git(world.repo(f"r{number}"), "config", "remote.origin.uploadpack", barrier)
    world.new("f")
    assert len(os.listdir(gate)) == 10


def test_a_server_that_takes_one_connection_at_a_time(world):
    busy = world.base / "busy"
    server = script(
        world.base / "server",
        f'mkdir {busy} || exit 255; sleep 0.1; rmdir {busy}; exec git-upload-pack "$@"',
    )
    for number in range(5):
        world.git(world.repo(f"r{number}"), "config", "remote.origin.uploadpack", server)
    assert len(world.repos_in("new", "f")) == 5


def test_passwords_are_asked_in_turn_and_only_on_a_terminal(world, screen):
    ask = script(
        world.base / "ask",
        'printf "password for %s: " "${1##*/}" > /dev/tty && read -r typed < /dev/tty && exec '
        'git-upload-pack "$@"',
    )
    for clone in world.pair():
        world.git(clone, "config", "remote.origin.uploadpack", ask)
    world.poly("new", "f", "--no-launch", code=4, start_new_session=True)
    terminal = screen()
    terminal.type("git poly new f --no-launch")
    for name in ("api", "web"):
        terminal.wait(f"password for {name}.git:")
        terminal.type("secret")
    terminal.wait("is ready")


def test_a_rerun_repairs(world):
    world.pair()
    world.repo("docs")
    folder = world.new("f", "-r", "api", "-r", "web")
    write(folder / "api/mine")
    commit = world.commit(folder / "web", {"work": "1"})
    shutil.rmtree(folder / "web")
    actions = {
        name: repo["action"] for name, repo in world.repos_in("new", "f", "-r", "docs").items()
    }
    assert actions == {"api": "reused", "web": "retried", "docs": "created"}
    assert (folder / "api/mine").exists()
    assert world.head(folder / "web") == commit
    assert {repo["action"] for repo in world.repos_in("new", "f").values()} == {"reused"}


def test_a_dry_run_changes_nothing(world):
    api, web = world.pair()
    assert "would create  from origin/main" in world.poly("new", "f", "-n", "--no-launch").stdout
    assert not world.root.exists()
    world.assert_nothing_made(api, web)


def test_groups_and_the_host(world):
    for name in ("api", "web", "docs"):
        world.repo(name)
    world.config("poly.group.front.repo", "web", "docs")
    assert list(world.repos_in("new", "a", "-r", "@Front", "-r", "API/")) == ["web", "docs", "api"]
    world.config("poly.group", "front")
    world.config("poly.host", "docs")
    assert world.json("new", "b")["sets"][0]["host"] == "docs"
    world.new("c", "--host", "web")
    assert world.poly("paths", "c").stdout.split()[0].endswith("/web")
    world.poly("new", "d", "--host", "api", "--no-launch", code=3)
    assert not (world.root / "d").exists()


def test_the_branch_template(world):
    api = world.repo("api")
    world.config("poly.branchTemplate", "{user}/{base}/{name}")
    folder = world.new("f", env={"LOGNAME": "sam"})
    assert world.branches(api) == ["main", "sam/main/f"]
    world.commit(folder / "api", {"x": "1"})
    world.poly("rm", "sam/main/f", "-y")
    assert (world.new("f", "--existing", env={"LOGNAME": "sam"}) / "api/x").exists()


def test_with_no_configuration(world):
    api, _ = (world.repo(name, register=False) for name in ("api", "web"))
    assert list(world.repos_in("new", "a", cwd=world.code)) == ["api", "web"]
    assert list(world.repos_in("new", "b", cwd=api)) == ["api"]
    assert list(world.repos_in("new", "c", "-r", "web", cwd=api)) == ["web"]
    assert list(world.repos_in("add", "web", cwd=world.root / "b/api")) == ["web"]
    assert "git poly init" in world.poly("new", "d", "--no-launch", cwd=world.bin, code=2).stderr


def test_a_missing_agent_is_found_before_anything_is_made(world):
    api = world.repo("api")
    assert "--no-launch" in world.poly("new", "f", code=3).stderr
    assert "'codex' is not installed" in world.poly("new", "f", "--agent", "codex", code=3).stderr
    world.assert_nothing_made(api)
