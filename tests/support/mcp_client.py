"""Our MCP server, driven by the SDK's own client."""

import asyncio

from mcp import ClientSession, StdioServerParameters, stdio_client

from support.world import BIN


def with_client(world, conversation, cwd=None):
    async def connect():
        server = StdioServerParameters(
            command=str(BIN / "git-poly"), args=["mcp"], env=world.env, cwd=cwd or world.home
        )
        with open(world.base / "server.log", "w") as log:
            async with (
                stdio_client(server, errlog=log) as streams,
                ClientSession(*streams) as session,
            ):
                await session.initialize()

                async def call(tool, **arguments):
                    result = await session.call_tool(tool, arguments)
                    assert result.is_error != result.structured_content["ok"]
                    return result.structured_content

                await conversation(session, call)

    asyncio.run(connect())


def answer_to(world, tool, cwd=None, **arguments):
    answers = []

    async def conversation(session, call):
        answers.append(await call(tool, **arguments))

    with_client(world, conversation, cwd)
    return answers[0]
