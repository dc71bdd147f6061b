"""The tools of the MCP server."""

import asyncio

from support.agents import conversations
from support.mcp_client import answer_to, with_client
from support.world import write

READERS = ("list", "status", "diff", "log", "checkpoints")


def first_repo(answer):
    return answer["sets"][0]["repos"][0]


def test_the_tools_offer_no_way_around_a_safeguard(world):
    async def conversation(session, call):
        listed = (await session.list_tools()).tools
        fields = {field for tool in listed for field in tool.input_schema["properties"]}
        assert not {"force", "force_with_lease", "trust", "sandbox"} & fields

    with_client(world, conversation)


def test_a_feature_from_start_to_finish(world):
    for name in ("api", "web", "docs"):
        world.repo(name)
    agent = world.recorder("claude")
    member = world.root / "f/api"

    async def conversation(session, call):
        assert (await call("new", name="f", repos=["api"], references=["docs"]))["ok"]
        assert not agent()
        assert first_repo(await call("add", set="f", repos=["web"]))["action"] == "created"
        assert (await call("add", set="f", repos=["docs"]))["error"]["code"] == "refused"
        assert not (await call("new", name="f", repos=["docs"]))["ok"]
        assert (await call("status", set="f"))["sets"][0]["repos"][1]["reference"]

        write(member / "README", "edited\n")
        assert "+edited" in (await call("diff", set="f"))["patch"]
        assert (await call("status", set="f"))["sets"] == world.json("status", "f")["sets"]
        assert (await call("rm", set="f"))["error"]["code"] == "refused"

        world.git(member, "commit", "-qam", "edit")
        world.upstream("api", {"x": "1"})
        assert first_repo(await call("sync", set="f"))["action"] == "rebase"
        assert first_repo(await call("push", set="f"))["pushed"]

        assert (await call("rm", set="f"))["ok"]
        assert (await call("list"))["sets"] == []
        assert (await call("restore"))["ok"]
        assert (member / "x").exists()

    with_client(world, conversation)


def test_new_can_open_a_window_with_a_fork_of_the_conversation(world):
    world.pair()
    project = conversations(world, world.home)
    write(project / "this-one.jsonl")
    agent = world.recorder("claude")
    world.config("poly.terminal", "env {cmd}")

    async def conversation(session, call):
        assert (await call("new", name="f", fork=True, prompt="go on"))["ok"]
        for _ in range(500):
            await asyncio.sleep(0 if agent() else 0.05)

    with_client(world, conversation)
    assert agent()[0]["argv"][-5:] == ["--resume", "this-one", "--fork-session", "--", "go on "]


def test_restore_lists_only_the_members_that_came_back(world, folder):
    world.poly("rm", "f", "-r", "web", "-y")
    restored = answer_to(world, "restore")["sets"][0]["repos"]
    assert [repo["name"] for repo in restored] == ["web"]


def test_the_text_of_a_pull_request_needs_pr(world, folder):
    world.commit(folder / "api", {"x": "1"})

    async def conversation(session, call):
        for text in ({"draft": True}, {"title": "Title"}, {"body": "Body"}):
            assert (await call("push", set="f", **text))["error"]["code"] == "usage"

    with_client(world, conversation)
    assert world.branches(world.remote("api")) == ["main"]


def test_a_prompt_that_is_too_long_is_refused(world):
    clones = world.pair()
    assert answer_to(world, "new", name="f", prompt="x" * 200_000)["error"]["code"] == "usage"
    world.assert_nothing_made(*clones)


def test_an_empty_argument_is_refused(world, folder):
    calls = [
        ("list", {"team": ""}),
        ("status", {"set": " "}),
        ("new", {"name": ""}),
        ("add", {"set": "f", "repos": [""]}),
        ("restore", {"set": ""}),
    ]

    async def conversation(session, call):
        for tool, arguments in calls:
            assert "is empty" in (await call(tool, **arguments))["error"]["message"]

    with_client(world, conversation)


def test_every_tool_and_parameter_is_described(world):
    async def conversation(session, call):
        for tool in (await session.list_tools()).tools:
            assert tool.output_schema["required"]
            assert tool.annotations.read_only_hint == (tool.name in READERS)
            assert all(each["description"] for each in tool.input_schema["properties"].values())

    with_client(world, conversation)


def test_commit_log_pull_and_undo(world, folder):
    write(folder / "api/new", "text")

    async def conversation(session, call):
        assert (await call("commit", message="Add a file", all=True))["ok"]
        assert first_repo(await call("log"))["commits"][0]["subject"] == "Add a file"
        assert (await call("push"))["ok"]
        world.upstream("api", {"theirs": "1"}, branch="f")
        assert (await call("pull"))["ok"]
        assert (folder / "api/theirs").exists()
        assert (await call("undo"))["ok"]
        assert not (folder / "api/theirs").exists()

    with_client(world, conversation, folder / "api")


def test_undo_goes_to_a_checkpoint_that_the_agent_has_looked_up(world, folder):
    write(folder / "api/work", "text")
    world.poly("report", "working", "--set", "f", "--before", "rm work")
    (folder / "api/work").unlink()

    async def conversation(session, call):
        newest = (await call("checkpoints"))["sets"][0]["checkpoints"][0]
        assert newest["reason"] == "rm work"
        await call("undo", to=newest["id"])

    with_client(world, conversation, folder / "api")
    assert (folder / "api/work").exists()


def test_a_dry_run_of_sync_changes_nothing(world, folder):
    world.upstream("api", {"theirs": "1"})
    assert answer_to(world, "sync", set="f", dry_run=True)["ok"]
    assert not (folder / "api/theirs").exists()
