"""What new pull requests say, and where they open."""

import pytest

from gitpolytree.forges import ssh_hosts, wording

from support.forge import on_github
from support.landing import library_and_app
from support.world import need, script, write

TEMPLATE = "## Checklist\n\n- [ ] Tests"
TEMPLATE_PATHS = {
    "github": ".github/PULL_REQUEST_TEMPLATE.md",
    "gitlab": ".gitlab/merge_request_templates/Default.md",
}


def one_repo(forge, files=None):
    forge.repo("api", files)
    member = forge.world.new("f") / "api"
    forge.world.commit(member, {"x": "1"}, "Add x\n\nBecause.")
    return member


@on_github
def test_they_share_a_title_state_the_order_and_open_a_second_apart(world, forge):
    library_and_app(world, forge.repo)
    world.poly("push", "f", "--pr")
    library, app = forge.pulls
    assert library["project"] == "acme/lib"
    assert app["title"] == library["title"]
    assert f"in this order:\n\n- lib: {library['url']}\n- app: this one\n" in app["body"]
    assert f"- lib: this one\n- app: {app['url']}\n" in library["body"]
    assert app["created"] - library["created"] >= 1


def test_the_repos_template_is_kept(world, forge):
    one_repo(forge, {TEMPLATE_PATHS[forge.kind]: TEMPLATE})
    world.poly("push", "f", "--pr")
    assert forge.pulls[0]["title"] == "Add x"
    assert forge.pulls[0]["body"].startswith(f"Because.\n\n{TEMPLATE}\n")


def test_a_template_that_was_filled_in_is_not_added_again():
    filled = "## Checklist\n\n- [x] Tests"
    assert wording.with_template(filled, TEMPLATE) == filled


def test_an_open_draft_gets_a_new_title_and_base(world, forge):
    one_repo(forge)
    pull = forge.add("acme/api", "f", "gone", title="old", draft=True)
    world.poly("push", "f", "--pr", "--title", "new")
    assert pull["title"] == "new"
    assert pull["base"] == "main"
    assert pull["draft"] is True


def test_in_a_fork_it_starts_from_the_upstream_and_opens_there(world, forge):
    forge.repo("api")
    fork = forge.fork("api")
    world.upstream("api", {"newer": "1"})
    member = world.new("f") / "api"
    world.commit(member, {"x": "1"})
    world.poly("push", "f", "--pr")
    (pull,) = forge.of("api")
    assert (member / "newer").exists()
    assert pull["owner"] == "guest"
    assert world.branches(fork) == ["f", "main"]
    assert world.branches(world.remote("api")) == ["main"]
    assert world.repos_in("status", "f", "--pr")["api"]["pr"]["number"] == pull["number"]


@on_github
def test_it_opens_in_ghs_default_repo_although_that_is_no_remote(world, forge):
    clone = forge.repo("api")
    forge.fork("api")
    world.git(clone, "remote", "remove", "upstream")
    world.git(clone, "config", "remote.origin.gh-resolved", "acme/api")
    world.commit(world.new("f") / "api", {"x": "1"})
    world.poly("push", "f", "--pr")
    assert [pull["owner"] for pull in forge.of("api")] == ["guest"]


@on_github
def test_an_open_one_is_retargeted_when_the_base_changes_but_not_back(world, forge):
    one_repo(forge)
    world.upstream("api", {"dev": "1"}, "dev")
    world.poly("push", "f", "--pr")
    world.poly("sync", "f", "--onto", "dev")
    world.poly("push", "f", "--pr")
    assert forge.pulls[0]["base"] == "dev"
    forge.pulls[0]["base"] = "chosen-by-a-maintainer"
    world.poly("push", "f", "--pr")
    assert forge.pulls[0]["base"] == "chosen-by-a-maintainer"


@on_github
def test_one_that_was_submitted_too_quickly_is_submitted_again(world, forge):
    one_repo(forge)
    forge.too_quick = 1
    world.poly("push", "f", "--pr")
    assert len(forge.pulls) == 1


@on_github
def test_only_the_last_run_of_a_check_counts(world, forge):
    one_repo(forge)
    forge.add("acme/api", "f")["checks"] = [
        {"status": "COMPLETED", "conclusion": "SUCCESS", "startedAt": "2026-01-02T00:00:00Z"},
        {"status": "COMPLETED", "conclusion": "CANCELLED", "startedAt": "2026-01-01T00:00:00Z"},
    ]
    assert "checks passing" in world.poly("status", "f", "--pr").stdout


def use_ssh_config(world, content):
    """ssh finds the user's home without looking at HOME."""
    config = write(world.home / ".ssh/config", content)
    script(world.bin / "ssh", f'exec {need("ssh")} -F {config} "$@"')


@on_github
def test_a_remote_may_name_its_host_by_an_ssh_alias(world, forge):
    use_ssh_config(world, f"Host work\n  HostName {forge.host}\n")
    member = one_repo(forge)
    world.git(member, "remote", "set-url", "origin", "git@work:acme/api.git")
    world.poly("push", "f", "--pr")
    assert len(forge.of("api")) == 1


@pytest.mark.parametrize(
    ("alias", "host_name", "expected"),
    [
        ("work", "ssh.github.com", "github.com"),
        ("github.com-work", "github.com-work", "github.com"),
        ("git.corp.test", "10.0.0.7", "git.corp.test"),
        ("git.corp.test", "ssh.git.corp.test", "git.corp.test"),
    ],
)
def test_an_address_that_only_ssh_uses_is_not_the_forges(inside, alias, host_name, expected):
    use_ssh_config(inside, f"Host {alias}\n  HostName {host_name}\n")
    assert ssh_hosts.real_host(alias) == expected
