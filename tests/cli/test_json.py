"""The JSON that scripts rely on."""

SET_FIELDS = {
    "name",
    "path",
    "branch",
    "host",
    "discovered",
    "agent",
    "sandbox",
    "team",
    "issue",
    "repos",
}
REPO_FIELDS = {"name", "path", "branch", "source", "reference", "base", "port"}
WORKTREE_FIELDS = {
    "health",
    "head",
    "dirty",
    "staged",
    "modified",
    "untracked",
    "conflicted",
    "operation",
    "ahead",
    "stale",
    "uses",
    "pr",
}
OVERVIEW_FIELDS = {"state", "next", "agents"}
MOVE_FIELDS = {"action", "before", "after", "conflicts", "remarks"}


def test_the_fields_of_each_command(world):
    world.pair()
    world.repo("docs")
    status = {
        "drifted",
        "behind",
        "merged",
        "remote",
        "conflicts",
        "overlaps",
        "wire_problems",
        "side_branches",
        "url",
        "serving",
        "nested_repos",
        "base_gone",
    }
    expected = [
        (("new", "f", "-r", "api", "-r", "web"), set(), {"action", "commit", "setup", "taken"}),
        (("add", "docs", "--set", "f"), set(), {"action", "commit", "setup", "taken"}),
        (("link", "f"), set(), set()),
        (("paths", "f"), set(), set()),
        (
            ("list",),
            OVERVIEW_FIELDS | {"used", "running", "incomplete", "unnamed", "task", "subject"},
            WORKTREE_FIELDS,
        ),
        (("status", "f"), OVERVIEW_FIELDS, WORKTREE_FIELDS | status),
        (("run", "--set", "f", "--", "touch", "made"), set(), {"exit_code", "output"}),
        (("diff", "f"), set(), {"files"}),
        (("commit", "--set", "f", "-A", "-m", "m"), set(), {"commit"}),
        (("sync", "f"), set(), MOVE_FIELDS),
        (("pull", "f"), set(), MOVE_FIELDS),
        (("log", "f"), set(), {"commits"}),
        (("stop", "f"), {"stopped"}, set()),
        (("rename", "--set", "f", "g"), set(), {"was"}),
        (("push", "f"), set(), {"action", "pushed", "pr", "leaving"}),
        (("prune", "-y"), {"removed", "reason"}, set()),
        (("rm", "f", "-y"), set(), {"state", "branch_deleted"}),
        (("restore", "--list"), {"id", "removed", "expired", "partly_deleted"}, set()),
        (("restore", "f"), set(), set()),
    ]
    for args, own_set, own_repo in expected:
        answer = world.json(*args)
        assert answer["schema"] == 1
        assert answer["ok"] is True
        assert set(answer["sets"][0]) == SET_FIELDS | own_set, args
        assert set(answer["sets"][0]["repos"][0]) == REPO_FIELDS | own_repo, args


def test_json_never_launches_or_asks(world):
    world.pair()
    calls = world.recorder("claude")
    world.json("new", "f")
    assert world.json("link", "f")["launch"]["argv"][0] == "claude"
    assert world.json("rm", "f", code=2)["error"]["hint"] == "answer yes with -y"
    assert calls() == []
