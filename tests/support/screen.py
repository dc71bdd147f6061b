"""A real terminal: a tmux server of the test's own."""

import tempfile
import time

from support.world import need


class Screen:
    def __init__(self, world, command="bash --norc --noprofile", env=None, size=(80, 24)):
        need("tmux")
        self.world = world
        self._folder = tempfile.TemporaryDirectory(prefix="tmux", dir="/tmp")
        self.env = {"TMUX_TMPDIR": self._folder.name, "PS1": "$ ", "SHELL": "/bin/sh"} | (env or {})
        self.tmux(
            "-u",
            "-f",
            "/dev/null",
            "new-session",
            "-d",
            "-s",
            "t",
            "-x",
            size[0],
            "-y",
            size[1],
            f"exec {command}",
        )

    def tmux(self, *args, code=0):
        return self.world.run("tmux", *args, env=self.env, code=code).stdout

    def keys(self, *keys):
        self.tmux("send-keys", "-t", "t", *keys)

    def type(self, text, *, enter=True):
        self.keys("-l", "--", text)
        if enter:
            self.keys("Enter")

    def text(self, *options):
        return self.tmux("capture-pane", "-p", "-t", "t", *(options or ["-J"]))

    def until(self, condition, seconds=30):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, f"timed out at this screen:\n{self.text()}"
            time.sleep(0.03)

    def wait(self, expected, seconds=30):
        self.until(lambda: expected in self.text(), seconds)
        return self.text()

    def run(self, line):
        """Run a command on a cleared screen, and wait for its end."""
        self.count = getattr(self, "count", 0) + 1
        self.type(f"clear; {line}; echo done-{self.count}'-'end")
        return self.wait(f"done-{self.count}-end")

    def close(self):
        self.tmux("kill-server", code=None)
        self._folder.cleanup()
