"""Stand-ins for agents, and what they were started with."""

import itertools
import json
import shlex
import subprocess
import time
from contextlib import contextmanager

from gitpolytree.agents import hooks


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


def trust_our_hooks(terminal):
    """Answer the question that the real Codex asks once."""
    terminal.wait("Hooks need review")
    time.sleep(1)  # it drops keys that come at once
    terminal.keys("2")
    time.sleep(0.5)
    if "Hooks need review" in terminal.text():
        terminal.keys("Enter")


def states(world, name="f"):
    """What `list` says of the set's agents."""
    (found,) = (each for each in world.json("list")["sets"] if each["name"] == name)
    return [agent["state"] for agent in found["agents"]]


def checkpoint_reasons(world):
    """Those of the set `f`, newest first."""
    (found,) = world.json("undo", "f", "--list")["sets"]
    return [checkpoint["reason"] for checkpoint in found["checkpoints"]]


class Puppet:
    """An agent that runs the shell commands that a test sends it, one at a time."""

    def __init__(self, world, *args, env=None):
        world.config("poly.agent.sh.cmd", "sh")
        argv = ("git-poly", "link", "--agent", "sh", *(args or ["f"]))
        self.process = world.start(*argv, env=env, stdin=subprocess.PIPE)
        self.do("true")

    def do(self, command):
        """Returns what the command printed."""
        print(f"{command}\necho end-of-command", file=self.process.stdin, flush=True)
        return "".join(itertools.takewhile("end-of-command\n".__ne__, self.process.stdout))

    def hook(self, state, **event):
        return self.do(f"printf %s {shlex.quote(json.dumps(event))} | {hooks.command(state)}")

    def before(self, command):
        event = {"tool_name": "Bash", "tool_input": {"command": command}}
        return self.hook("working", hook_event_name="PreToolUse", **event)

    def close(self):
        self.process.kill()
        self.process.communicate()


@contextmanager
def puppet(world, *args, **options):
    agent = Puppet(world, *args, **options)
    try:
        yield agent
    finally:
        agent.close()
