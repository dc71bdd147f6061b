"""Every command on small and large inputs, with only 256 open files allowed."""

import json
import re
import resource
import subprocess
import time

from fleet import TOOLS, completion, ours, row

# Reports the peak memory of our own process, which is lost when it ends by os._exit.
MEASURED = """\
import sys
from gitpolytree.cli.main import run
code = run(sys.argv[1:])
sys.stdout.flush()
open("peak", "a").write(open("/proc/self/status").read())
sys.exit(code)
"""
SERVER = "exec socat TCP-LISTEN:$PORT,fork,reuseaddr /dev/null"
SHAPES = {
    "3 repos": {"repos": 3, "files": 80},
    "20 repos": {"repos": 20, "files": 80},
    "200 repos": {"repos": 200, "files": 80},
    "100 sets": {"repos": 3, "files": 80},
    "10k files": {"repos": 1, "files": 10_000},
    "100k files": {"repos": 1, "files": 100_000},
    "50k refs": {"repos": 1, "files": 80, "commits": 100_000, "refs": 50_000},
}


class Client:
    def __init__(self, fleet):
        self.server = subprocess.Popen(
            [TOOLS / "ours/bin/git-poly", "mcp"],
            env=fleet.env,
            cwd=fleet.home,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.ask(
            "initialize",
            protocolVersion="2025-06-18",
            capabilities={},
            clientInfo={"name": "bench", "version": "1"},
        )
        print(
            json.dumps({"jsonrpc": "2.0", "method": "notifications/initialized"}),
            file=self.server.stdin,
            flush=True,
        )

    def ask(self, method, **params):
        print(
            json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}),
            file=self.server.stdin,
            flush=True,
        )
        return json.loads(self.server.stdout.readline())["result"]

    def call(self, tool, **arguments):
        started = time.perf_counter()
        result = self.ask("tools/call", name=tool, arguments=arguments)
        assert not result["isError"], result
        return (time.perf_counter() - started) * 1000


def measured(fleet, *args):
    return fleet.run(TOOLS / "ours/bin/python", "-c", MEASURED, *args)


def peak(status):
    return max(map(int, re.findall(r"VmHWM:\s*(\d+)", status))) / 1024


def a_feature(fleet):
    times = {}

    def step(label, *args):
        times[label] = measured(fleet, *(args or (label, "f")))

    step("new", "new", "f", "--no-launch")
    step("run", "run", "--set", "f", "sh", "-c", "echo 1 >> pkg0/mod0/f1.py")
    time.sleep(1.1)
    step("list", "list")
    step("commit", "commit", "--set", "f", "-am", "work")
    fleet.poly("run", "--set", "f", "sh", "-c", "echo 2 >> pkg0/mod0/f1.py")
    step("commit --amend", "commit", "--set", "f", "-a", "--amend")
    fleet.move_bases()
    for label in ("status", "diff", "log", "paths"):
        step(label)
    step("link --print", "link", "f", "--print")
    times["completion"] = fleet.run("git-poly", env=completion("git-poly rm "))
    step("report", "report", "done", "--set", "f")
    step("sync")
    step("undo")
    fleet.poly("sync", "f")
    step("rename", "rename", "--set", "f", "g")
    step("push")
    step("pull")
    step("merge -n", "merge", "f", "--direct", "-n")
    step("list --fetch", "list", "--fetch")
    fleet.run("git", "config", "--global", "poly.editor", "true")
    step("open")
    fleet.run("git", "config", "--global", "poly.dev", SERVER)
    step("dev --detach", "dev", "f", "--detach")
    step("stop")
    fleet.run("git", "config", "--global", "--unset", "poly.dev")
    step("new --on", "new", "child", "--on", "f", "--no-launch")
    fleet.poly("rm", "child", "-y")
    (fleet.code / "r000/begun").touch()
    step("new --take", "new", "taken", "--take", "-r", "r000", "--no-launch")
    step("config --export", "config", "--export")
    step("prune -n", "prune", "-n")
    step("rm", "rm", "f", "-y")
    step("restore")
    step("config", "config")
    step("doctor", "doctor")
    client = Client(fleet)
    times["mcp new"] = client.call("new", name="m", repos=fleet.names[:1])
    if len(fleet.names) > 1:
        times["mcp add"] = client.call("add", set="m", repos=fleet.names[1:])
    times["mcp list"] = client.call("list")
    fleet.poly("run", "--set", "f", "sh", "-c", "echo 3 >> pkg0/mod0/f1.py")
    times["mcp diff"] = client.call("diff", set="f")
    times["mcp commit"] = client.call("commit", set="f", message="more", all=True)
    for tool in ("status", "log", "checkpoints", "sync", "pull", "push", "undo", "rm", "restore"):
        times[f"mcp {tool}"] = client.call(tool, set="f")
    with open(f"/proc/{client.server.pid}/status") as status:
        times["mcp peak memory, MB"] = peak(status.read())
    client.server.communicate()
    fleet.poly("run", "--set", "f", "git", "reset", "-q", "--hard", "origin/g")
    step("merge --direct", "merge", "f", "--direct", "-y")
    times["peak memory, MB"] = peak((fleet.home / "peak").read_text())
    return times


def main():
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))
    columns = []
    for label, shape in SHAPES.items():
        fleet = ours(**shape)
        for number in range(99 if label == "100 sets" else 0):
            fleet.poly("new", f"other{number}", "--no-launch")
        columns.append(a_feature(fleet))
        fleet.close()
    row("one run each, ms", *SHAPES)
    for label in columns[0]:
        row(label, *(column.get(label, "") for column in columns))
    for megabytes in (20, 200):
        fleet = ours(2, 80)
        fleet.poly("new", "f", "--no-launch")
        for number in range(megabytes):
            (fleet.home / "polytree/f/r000" / f"big{number}").write_text(f"{number:049}\n" * 20_000)
        row(
            f"diff of {megabytes} MB: ms, peak MB",
            measured(fleet, "diff", "f"),
            peak((fleet.home / "peak").read_text()),
        )
        fleet.close()
