import json


def test_the_editor_workspace_follows_the_members_and_keeps_the_users_settings(world, agent_set):
    path = agent_set / "f.code-workspace"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"settings": {"a": 1}}))
    world.repo("tools")
    world.poly("add", "tools", cwd=agent_set)
    world.poly("rm", "-r", "web", "-y", cwd=agent_set)
    assert json.loads(path.read_text()) == {
        "folders": [{"path": name} for name in ("api", "docs", "tools")],
        "settings": {"a": 1},
    }
