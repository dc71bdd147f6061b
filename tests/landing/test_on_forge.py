"""`merge` through the real gh and glab, against a stand-in for their servers."""

import pytest

from gitpolytree.errors import RefusedError
from gitpolytree.ops import merge

from support.forge import RefusalError, on_github
from support.landing import has_feature, library_and_app, manifest
from support.world import linux_only


def with_pulls(world, forge):
    """The library's and the app's pull requests."""
    library_and_app(world, forge.repo)
    world.poly("push", "f")
    return forge.add("acme/lib", "f", title="Feature"), forge.add("acme/app", "f", title="Feature")


def one_pull(world, forge):
    forge.repo("api")
    world.commit(world.new("f") / "api", {"feature": "1"})
    world.poly("push", "f")
    return forge.add("acme/api", "f", title="Feature")


def refusal(world, *flags, code=5):
    return world.poly("merge", "f", "-y", *flags, code=code).stderr


def assert_refused(direct, expected):
    """In this process, which is quicker for a long list of reasons."""
    with pytest.raises(RefusedError, match=expected):
        merge.run(direct.ctx, merge.MergeRequest("f"), lambda plan: True)


def test_the_library_lands_first_and_a_rerun_finishes_after_a_failure(world, forge):
    def refuse_the_app(pull):
        if pull is app:
            raise RefusalError("not today")

    library, app = with_pulls(world, forge)
    forge.before_merge = refuse_the_app
    said = refusal(world, "--squash", code=1)
    assert "Merged: lib. Left: app." in said
    assert "git poly merge f --squash" in said

    forge.before_merge = lambda pull: None
    repos = world.repos_in("merge", "f", "-y", "--squash")
    assert repos["lib"]["action"] == "merged"
    assert repos["app"]["landed"] is True
    assert forge.merged == [library, app]
    assert world.subjects(world.remote("app"), "main") == ["Feature (#2)", "start"]


def test_nothing_lands_while_any_pull_request_is_not_ready(world, forge, direct):
    _, app = with_pulls(world, forge)
    for change, expected in (
        ({"checks": "failing"}, "the checks of #2 are failing"),
        ({"obstacle": "conflict"}, "#2 conflicts with origin/main"),
        ({"obstacle": "review"}, "#2 is blocked"),
    ):
        app.update({"checks": None, "obstacle": None} | change)
        assert_refused(direct, f"app: {expected}")
    assert forge.merged == []


@on_github
def test_each_reason_for_refusing_is_named(world, forge, direct):
    pull = one_pull(world, forge)
    ready = dict(pull)
    for change, expected in (
        ({"checks": "pending"}, "have not finished"),
        ({"obstacle": "behind"}, "has to be up to date"),
        ({"draft": True}, "is a draft"),
        ({"state": "closed"}, "is closed"),
        ({"state": "merged"}, "origin/main lacks some of this branch"),
        ({"base": "dev"}, "targets dev, not main"),
        ({"branch": "other"}, "has no pull request"),
    ):
        pull.update(ready | change)
        assert_refused(direct, expected)
    pull.update(ready)
    world.commit(world.root / "f/api", {"more": "1"})
    assert_refused(direct, "but the branch here is at")


def test_a_commit_that_arrives_after_the_checks_is_not_merged(world, forge):
    one_pull(world, forge)
    forge.before_merge = lambda pull: world.upstream("api", {"unchecked": "1"}, "f")
    assert "Merged: none" in refusal(world, code=1)
    assert not has_feature(world, world.remote("api"))


def test_only_a_way_that_the_repo_allows_is_used(world, forge):
    one_pull(world, forge)
    forge.methods = ["squash"]
    assert "only by squash" in refusal(world, "--rebase")
    forge.may_merge = False
    assert "ask a maintainer" in refusal(world)
    forge.may_merge = True
    assert world.repos_in("merge", "f", "-y")["api"]["action"] == "squash"


def test_rebase_keeps_the_commits_and_makes_no_merge(world, forge):
    one_pull(world, forge)
    world.upstream("api", {"newer": "1"})
    forge.methods = ["rebase", "squash"]
    world.poly("merge", "f", "-y", "--rebase")
    assert world.subjects(world.remote("api"), "main") == ["change", "upstream", "start"]


@on_github
def test_a_merge_that_is_only_queued_stops_the_rest(world, forge):
    with_pulls(world, forge)
    forge.has_queue = True
    assert "lib: the forge has accepted #1 but not merged it" in refusal(world, code=1)


@on_github
def test_it_waits_for_the_forge_to_work_out_whether_it_can_merge(world, forge):
    one_pull(world, forge)["obstacle"] = "unknown"
    assert "would merge #1 into origin/main" in world.poly("merge", "f", "-n").stdout
    assert forge.merged == []


@on_github
def test_a_merge_into_a_renamed_file_counts_as_merged_on_a_rerun(world, forge):
    content = "".join(f"{number}\n" for number in range(30))
    forge.repo("api", {"old": content})
    world.commit(world.new("f") / "api", {"old": f"{content}more\n"})
    world.poly("push", "f")
    forge.add("acme/api", "f", title="Feature")
    world.upstream("api", {"old": None, "new": content})
    world.poly("merge", "f", "-y", "--squash")
    assert world.repos_in("merge", "f", "-y")["api"]["action"] == "merged"


@on_github
def test_it_stops_before_an_app_that_pins_the_old_library(world, forge):
    library, app = with_pulls(world, forge)
    world.commit(world.root / "f/lib", manifest("lib", "2.0.0"))
    world.commit(world.root / "f/app", manifest("app", "1.0.0", lib="1.0.0"))
    world.poly("push", "f")
    app["checks"] = "failing"  # as they do until the library is out
    said = refusal(world)
    assert "stopped before app" in said
    assert "2.0.0" in said
    assert forge.merged == [library]

    world.commit(world.root / "f/app", manifest("app", "1.0.0", lib="2.0.0"))
    world.poly("push", "f")
    app["checks"] = "passing"
    world.poly("merge", "f", "-y")
    assert forge.merged == [library, app]


@on_github
def test_a_stack_targets_its_parent_until_that_has_landed(world, forge):
    forge.repo("api")
    world.commit(world.new("f") / "api", {"feature": "1"})
    world.commit(world.new("child", "--on", "f") / "api", {"more": "1"})
    assert "git poly push f --pr" in world.poly("push", "child", "--pr", code=5).stderr
    world.poly("push", "f", "--pr")
    world.poly("push", "child", "--pr")
    parent, child = forge.pulls
    assert child["base"] == "f"
    assert "land that first: git poly merge f" in world.poly("merge", "child", "-y", code=5).stderr

    forge.merge(parent, "squash")
    world.poly("push", "child", "--pr")
    assert child["base"] == "main"
    world.poly("merge", "child", "-y")
    assert has_feature(world, world.remote("api"), "more")


@linux_only
@on_github
def test_debians_gh_opens_edits_and_merges(world, forge):
    forge.use_debians_gh()
    library_and_app(world, forge.repo)
    world.poly("push", "f", "--pr")
    library, app = forge.pulls
    assert app["url"] in library["body"]
    world.poly("merge", "f", "-y")
    assert forge.merged == [library, app]
