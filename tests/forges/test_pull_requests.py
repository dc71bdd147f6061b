"""The real gh and glab, against a stand-in for their servers."""

from support.forge import on_github

ODD = '-t "quoted" $(touch pwned) `x`; größe'


def feature(forge, *args):
    for name in ("api", "web", "docs"):
        forge.repo(name)
    folder = forge.world.new("f", *args)
    for name in ("api", "web"):
        forge.world.commit(folder / name, {"x": "1"}, f"Change {name}\n\nBecause.")
    return folder


def test_one_linked_pull_request_per_changed_repo(world, forge):
    folder = feature(forge, "--issue", "#12")
    printed = world.poly(
        "push", "f", "--pr", "--title", ODD, "--body", f"{ODD}\nmore", "--draft"
    ).stdout
    (api,) = forge.of("api")
    (web,) = forge.of("web")
    assert len(forge.pulls) == 2
    assert api["url"] in printed
    assert api["title"] == ODD
    assert api["draft"] is True
    assert api["base"] == "main"
    assert api["body"].startswith(f"{ODD}\nmore\n\n")
    assert f"- web: {web['url']}" in api["body"]
    assert "Issue: #12" in api["body"]
    assert "Issue: acme/api#12" in web["body"]

    edits = forge.edits
    world.poly("push", "f", "--pr")
    assert len(forge.pulls) == 2
    assert forge.edits == edits
    api["body"] = f"Above\r\n{api['body']}\r\nBelow"
    world.commit(folder / "docs", {"x": "1"}, "Say so\n\nIn full.")
    world.poly("push", "f", "--pr")
    (docs,) = forge.of("docs")
    assert docs["title"] == ODD
    assert docs["body"].startswith("Say so\n\nIn full.\n")
    assert api["body"].startswith(f"Above\r\n{ODD}")
    assert api["body"].endswith("-->\r\nBelow")
    assert docs["url"] in api["body"]
    assert api["body"].count("git-poly:begin") == 1


def test_status_shows_our_pull_request_and_not_a_strangers(world, forge):
    feature(forge)
    forge.add("acme/web", "f", owner="guest")
    assert world.repos_in("status", "f", "--pr")["web"]["pr"] is None
    world.poly("push", "f", "--pr")
    ours = forge.of("web")[1]
    ours["checks"] = "failing"
    assert f"#{ours['number']} open, checks failing" in world.poly("status", "f", "--pr").stdout
    assert forge.of("web")[0]["body"] == ""


def test_being_logged_out_is_found_before_any_push(world, forge):
    feature(forge)
    forge.log_in("")
    assert "auth login" in world.poly("push", "f", "--pr", code=4).stderr
    assert world.branches(world.remote("api")) == ["main"]


def test_a_rate_limit_stops_a_push_but_status_still_shows_the_rest(world, forge):
    feature(forge)
    forge.limited = True
    assert "try again later" in world.poly("push", "f", "--pr", code=4).stderr
    assert world.branches(world.remote("api")) == ["main"]
    assert "1 ahead" in world.poly("status", "f", "--pr", code=4).stdout


@on_github
def test_a_remote_that_is_a_folder_leads_to_landing_without_a_forge(world, forge):
    world.repo("api")
    world.commit(world.new("f") / "api", {"feature": "1"})
    assert "merge --direct" in world.poly("push", "f", "--pr", code=1).stderr
