"""Generated repos, and running and timing commands on them."""

import os
import random
import shutil
import statistics
import subprocess
import time
from pathlib import Path

SCRATCH = Path.home()
TOOLS = Path(__file__).resolve().parents[2] / ".cache/bench"
ROUNDS = int(os.environ["ROUNDS"])
WORDS = [
    "def",
    "class",
    "return",
    "import",
    "self",
    "value",
    "result",
    "items",
    "for",
    "in",
    "if",
    "else",
    "None",
    "True",
]


def history(files, commits, refs):
    """A fast-import stream: files of about 1 kB, 40 to a folder, then commits and branches."""
    chance = random.Random(files)
    header = (
        "commit refs/heads/main\nmark :{}\ncommitter B <b@example.invalid> {} +0000\ndata 1\nm\n"
    )
    yield header.format(1, 1_700_000_000)
    for number in range(files):
        content = f"# {number}\n" + "".join(
            " ".join(chance.choices(WORDS, k=8)) + "\n" for _ in range(24)
        )
        path = f"pkg{number // 800}/mod{number // 40}/f{number}.py"
        yield f"M 644 inline {path}\ndata {len(content)}\n{content}\n"
    yield "M 644 inline .gitignore\ndata 19\n.env\nnode_modules/\n\n"
    for number in range(2, commits + 1):
        yield (
            header.format(number, 1_700_000_000 + number)
            + f"M 644 inline VERSION\ndata {len(str(number))}\n{number}\n"
        )
    for number in range(refs):
        yield f"reset refs/heads/topic/t{number}\nfrom :{number % commits + 1}\n"


class Fleet:
    """A HOME with clones in ~/code, each of a remote of its own."""

    def __init__(self, tool, repos, files, commits=1, refs=0):
        self.home = SCRATCH / f"{tool}-{time.monotonic_ns()}"
        self.code = self.home / "code"
        self.code.mkdir(parents=True)
        self.env = {
            "HOME": str(self.home),
            "PATH": f"{TOOLS / tool}/bin:/usr/bin:/bin",
            "LANG": "C.UTF-8",
            "GIT_CONFIG_NOSYSTEM": "1",
        }
        (self.home / ".gitconfig").write_text(
            "[user]\nname = B\nemail = b@example.invalid\n[gc]\nauto = 0\n"
        )
        seed = SCRATCH / f"seed-{files}-{commits}-{refs}.git"
        if not seed.exists():
            self.run("git", "init", "-q", "--bare", "-b", "main", seed)
            self.run(
                "git",
                "-C",
                seed,
                "fast-import",
                "--quiet",
                input="".join(history(files, commits, refs)).encode(),
            )
            self.run("git", "-C", seed, "pack-refs", "--all")
        self.names = [f"r{number:03}" for number in range(repos)]
        for name in self.names:
            shutil.copytree(seed, self.home / "remotes" / name, copy_function=os.link)
            self.run("git", "clone", "-q", self.home / "remotes" / name, self.code / name)

    def run(self, *argv, env=None, input=b"", cwd=None):
        """Returns milliseconds. A failure is never timed."""
        started = time.perf_counter()
        done = subprocess.run(
            [*map(str, argv)],
            env=self.env | (env or {}),
            cwd=cwd or self.home,
            input=input,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
        )
        elapsed = (time.perf_counter() - started) * 1000
        assert done.returncode == 0, (argv, done.stderr.decode()[-2000:])
        return elapsed

    def poly(self, *args, **options):
        return self.run("git", "poly", *args, **options)

    def latency(self, seconds):
        for name in self.names:
            server = f"sleep {seconds}; git-upload-pack" if seconds else "git-upload-pack"
            self.run("git", "-C", self.code / name, "config", "remote.origin.uploadpack", server)

    def move_bases(self):
        steps = "echo 1 >> pkg0/mod0/f2.py; git commit -qam base; git push -q"
        for name in self.names:
            self.run("sh", "-c", steps, cwd=self.code / name)

    def empty_trash(self):
        subprocess.run(["rm", "-rf", self.home / "polytree/.poly/trash"])

    def close(self):
        subprocess.run(["rm", "-rf", self.home])


def ours(*args, **options):
    fleet = Fleet("ours", *args, **options)
    fleet.poly("init", fleet.code)
    return fleet


def completion(line):
    return {
        "_ARGCOMPLETE": "1",
        "COMP_LINE": line,
        "COMP_POINT": str(len(line)),
        "_ARGCOMPLETE_STDOUT_FILENAME": "/dev/null",
    }


def alternate(contestants, rounds=ROUNDS):
    """Each one's median. They take turns, and the order rotates."""
    times = {name: [] for name in contestants}
    names = list(contestants)
    for number in range(rounds):
        for name in names[number % len(names) :] + names[: number % len(names)]:
            times[name].append(contestants[name]())
    return {name: statistics.median(values) for name, values in times.items()}


def row(label, *cells):
    print(
        f"{label:<46}"
        + "".join(f"{cell:>11.0f}" if isinstance(cell, float) else f"{cell:>11}" for cell in cells),
        flush=True,
    )
