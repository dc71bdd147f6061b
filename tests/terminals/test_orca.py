from support.terminals import plain
from support.world import linux_only

ORCA = """
state = {state!r}
known = open(state).read().split() if os.path.exists(state) else []
verb, reply = sys.argv[1:3], {{"ok": True, "result": {{"runtime": {{"reachable": True}}}}}}
if verb == ["repo", "list"]:
    reply["result"] = {{"repos": [{{"path": path}} for path in known]}}
elif verb == ["repo", "add"] or (verb == ["terminal", "create"] and "scanned" not in known):
    print(sys.argv[4] if verb[0] == "repo" else "scanned", file=open(state, "a"))
    if verb[0] == "terminal":
        reply = {{"ok": False, "error": {{"code": "error", "message": "selector_not_found"}}}}
print(json.dumps(reply))
sys.exit(not reply["ok"])
"""


@linux_only
def test_orca_is_told_of_the_repos_with_consent_and_then_opens_the_set(world, screen):
    api, _ = world.pair()
    world.recorder("claude")
    reader = world.recorder("orca")
    calls = world.recorder("orca-ide", ORCA.format(state=str(world.base / "orca")))
    assert (
        "Orca does not know"
        in world.poly("new", "f", "--terminal", "orca", "--issue", "7", code=5).stderr
    )
    terminal = screen()
    terminal.type("git poly link f")
    terminal.wait("Add these repos to Orca? [y/N]")
    terminal.type("y")
    terminal.wait("claude on f in orca")
    lines = [plain(world, call["argv"]) for call in calls()]
    assert f"repo add --path {api} --json" in lines
    assert not reader()
    assert (
        lines.count(
            "terminal create --worktree path:DIR --title f --command sh+SCRIPT --focus --json"
        )
        == 2
    )
    assert "worktree set --worktree path:DIR --issue 7 --json" in lines
