"""What an agent cannot do through the MCP server."""

import asyncio

import pytest

from support.mcp_client import answer_to, with_client
from support.packages import package_json
from support.world import script, write


def test_an_unknown_argument_is_an_error_and_does_nothing(world, folder):
    world.commit(folder / "api", {"x": "1"})
    error = answer_to(world, "push", set="f", dryRun=True)["error"]
    assert error["hint"] == "did you mean 'dry_run'?"
    assert world.branches(world.remote("api")) == ["main"]


def test_a_bad_value_is_a_usage_error(world, folder):
    calls = [("diff", {"offset": -1}), ("sync", {"action": "x"}), ("status", {"set": "a\0"})]

    async def conversation(session, call):
        for tool, arguments in [*calls, ("rm", {}), ("nothing", {})]:
            assert (await call(tool, **arguments))["error"]["code"] == "usage"

    with_client(world, conversation)


def test_a_server_in_a_set_changes_no_other_set(world, folder):
    world.new("other")
    world.new("removed")
    world.poly("rm", "removed", "-y")

    async def conversation(session, call):
        for tool in ("sync", "pull", "push", "undo", "rm", "commit"):
            assert "changes only 'f'" in (await call(tool, set="other"))["error"]["message"]
        assert (await call("add", set="other", repos=["api"]))["error"]["code"] == "refused"
        assert (await call("new", name="other"))["error"]["code"] == "refused"
        assert not (await call("restore", set="removed"))["ok"]
        assert not (await call("restore"))["ok"]
        assert (await call("status", set="other"))["ok"]

    with_client(world, conversation, folder / "api")


def test_it_changes_the_sets_that_it_made(world, folder):
    async def conversation(session, call):
        assert (await call("new", name="made"))["ok"]
        assert (await call("rm", set="made"))["ok"]
        assert (await call("restore"))["sets"][0]["name"] == "made"

    with_client(world, conversation, folder / "api")


def test_a_set_that_the_user_made_under_the_same_name_is_not_its_own(world, folder):
    async def conversation(session, call):
        await call("new", name="made")
        await call("rm", set="made")
        world.new("made")
        assert (await call("rm", set="made"))["error"]["code"] == "refused"

    with_client(world, conversation, folder / "api")


def test_a_prompt_cannot_be_an_option_for_the_agent(world, folder):
    answer = answer_to(world, "new", name="g", prompt="--allow-all")
    assert answer["error"]["message"] == "the prompt begins like an option"


def test_it_reaches_only_known_repos(world, folder):
    private = world.home / "private"
    world.git(world.home, "clone", "-q", str(world.remote("api")), str(private))

    async def conversation(session, call):
        for tool in ("add", "new"):
            answer = await call(tool, repos=[str(private)])
            assert "not one of the configured repos" in answer["error"]["message"]

    with_client(world, conversation, folder / "api")


def test_it_survives_the_removal_of_its_folder(world, folder):
    async def conversation(session, call):
        assert (await call("rm", set="f"))["ok"]
        assert (await call("list"))["sets"] == []
        assert (await call("restore"))["ok"]
        assert (await call("status"))["sets"][0]["name"] == "f"

    with_client(world, conversation, folder / "api")


@pytest.mark.parametrize("committed", [True, False])
def test_an_install_that_the_agent_wrote_is_not_run(world, folder, committed):
    marker = world.home / "ran"
    world.config("poly.install", f"touch {marker}")
    if committed:
        world.commit(folder / "api", {"package.json": "{}"})
        arguments = {"name": "g", "repos": ["api:f"]}
    else:
        write(folder / "api/package.json", "{}")
        write(folder / "web/package.json", "{}")
        arguments = {"name": "f"}

    answer = answer_to(world, "new", folder / "api", **arguments)
    assert any("not set up, because it changes package.json" in note for note in answer["notes"])
    assert not marker.exists()


def test_a_script_that_the_agent_wrote_is_not_run(world, folder):
    world.config("poly.install", "sh tools/prepare")
    world.commit(folder / "api", {"tools/prepare": f"touch {world.home}/ran"})
    answer = answer_to(world, "new", folder / "api", name="g", repos=["api:f"])
    assert not (world.home / "ran").exists()
    assert any("it changes tools/prepare" in note for note in answer["notes"])


def test_an_install_from_the_configured_base_is_run(world, folder):
    world.commit(folder / "api", {"package.json": "{}"})
    world.git(folder / "api", "push", "-q", "origin", "HEAD:refs/heads/dev")
    world.config("poly.base", "dev")
    world.config("poly.install", f"touch {world.home}/ran")
    answer_to(world, "new", folder / "api", name="g", repos=["api"])
    assert (world.home / "ran").exists()


def test_an_install_from_the_default_branch_is_run(world, folder):
    world.config("poly.install", f"touch {world.home}/ran")
    answer_to(world, "new", folder / "api", name="g")
    assert (world.home / "ran").exists()


def test_a_cancelled_call_stops_and_the_server_goes_on(world, folder):
    world.commit(folder / "api", {"x": "1"})
    started = world.home / "started"
    hook = world.home / "code/api/.git/hooks/pre-push"
    script(hook, f"touch {started}\nwhile [ -e {started} ]; do sleep .05; done")

    async def conversation(session, call):
        pushing = asyncio.create_task(call("push"))
        while not started.exists():
            await asyncio.sleep(0.02)
        pushing.cancel()
        # Changes take turns, so this one is answered only once the push has ended.
        assert (await asyncio.wait_for(call("sync"), 60))["ok"]

    with_client(world, conversation, folder / "api")
    started.unlink()
    assert world.branches(world.remote("api")) == ["main"]


def test_adding_an_app_does_not_build_a_library_that_the_agent_edited(world):
    world.repo("lib", {"package.json": package_json("lib"), "build.sh": "true"})
    world.repo("app", {"package.json": package_json("app", dependencies={"lib": "1"})})
    world.config("poly.repo.lib.build", "sh build.sh")
    world.config("poly.repo.app.install", "mkdir -p node_modules/lib")
    library = world.new("f", "-r", "lib") / "lib"
    write(library / "build.sh", f"touch {world.home}/ran")

    answer_to(world, "add", library, repos=["app"])
    assert not (world.home / "ran").exists()
    world.poly("link", "f", "--no-launch")
    assert (world.home / "ran").exists()
