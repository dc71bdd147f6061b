from gitpolytree.events import Events
from gitpolytree.launch import plan
from gitpolytree.launch.options import LaunchOptions
from gitpolytree.sets import lookup
from gitpolytree.sets.context import Context

from support.world import tree


def test_planning_writes_nothing(inside, agent_set):
    ctx = Context(str(inside.home), Events())
    record = lookup.find(ctx, "f")
    options = LaunchOptions(agent="claude")
    before = tree(inside.home)

    agent = plan.check(ctx, record, options, must_exist=False)
    planned = plan.make(ctx, record, options, agent, ctx.trust())

    assert str(agent_set / ".claude/rules/poly.md") in planned.files
    assert tree(inside.home) == before
