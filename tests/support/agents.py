"""Stand-ins for agents, and what they were started with."""


def launched(world, agent, *args):
    calls = world.recorder(agent)
    world.poly("link", "f", "--agent", agent, *args)
    return calls()[-1]


def move_root(world, name):
    """Keep the sets in a folder of this name. A link allows names that poly.root would refuse."""
    (world.home / name).mkdir()
    world.root.symlink_to(world.home / name)


def conversations(world, folder):
    """Where Claude Code keeps the conversations held in that folder."""
    return world.home / ".claude/projects" / "".join(c if c.isalnum() else "-" for c in str(folder))
