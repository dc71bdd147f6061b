"""A throwaway HOME with real repos and remotes, and the installed command run in it."""

import json
import os
import shutil
import stat
import subprocess
import sys
import time
from pathlib import Path

import pytest

PROJECT = Path(__file__).resolve().parents[2]
BIN = Path(sys.executable).parent

RECORDER = """\
#!{python}
import json, os, sys
with open({log!r}, "a") as log:
    print(json.dumps({{"argv": sys.argv[1:], "cwd": os.getcwd(), "env": dict(os.environ),
                      "pid": os.getpid()}}), file=log)
{body}
"""


linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")


LINES = "".join(f"line {number}\n" for number in range(30))  # has room for edits that do not meet
AWKWARD = "-d \"double\" 'single' $(touch pwned) `x` #{session_name} {dir} größe\nsecond line;"


def need(program):
    """A missing program fails the test: one that skipped would prove nothing."""
    found = shutil.which(program)
    assert found, f"{program} is not installed; tests/run lists what the tests need"
    return found


def write(path, content="x\n", mode=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    if mode:
        path.chmod(mode)
    return path


def script(path, body):
    path.unlink(missing_ok=True)  # it may be a link to a real program
    return write(path, f"#!/bin/sh\n{body}\n", 0o755)


def until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out waiting"
        time.sleep(0.02)
    return result


def tree(folder):
    """Every file, link and folder below, with its mode and content. `.git` pointers may differ."""
    found = {}
    for path in sorted(Path(folder).rglob("*")):
        mode = path.lstat().st_mode
        if path.name != ".git" or stat.S_ISDIR(mode):
            content = path.read_bytes() if stat.S_ISREG(mode) else None
            link = os.readlink(path) if stat.S_ISLNK(mode) else None
            found[str(path.relative_to(folder))] = (mode, content, link)
    return found


class World:
    def __init__(self, base):
        self.base = Path(base).resolve()
        self.home = self.base / "home"
        self.code = self.home / "code"
        self.root = self.home / "polytree"
        self.bin = self.base / "bin"
        for folder in (self.code, self.bin, self.base / "tmp"):
            folder.mkdir(parents=True)
        # Only what the tests name is on PATH, so that no agent of this machine can be started.
        tools = os.environ.get("POLY_TEST_PATH", "").split(":")
        for program in ("git", "gh", "glab", "node", "npm", "pnpm", "tmux", "zsh", "fish"):
            if found := shutil.which(program, path=":".join([*tools, os.environ["PATH"]])):
                (self.bin / program).symlink_to(os.path.realpath(found))
        self.env = {
            "HOME": str(self.home),
            "PATH": f"{self.bin}:{BIN}:/usr/bin:/bin:/usr/sbin",
            "TMPDIR": str(self.base / "tmp"),
            "LANG": "C.UTF-8",
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_EDITOR": "true",
        }
        write(
            self.home / ".gitconfig",
            "[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n"
            '[protocol]\nallow = never\n[protocol "file"]\nallow = always\n'
            "[gc]\nauto = 0\n[maintenance]\nauto = false\n[advice]\ndetachedHead = false\n",
        )

    def start(self, *argv, cwd=None, env=None, **options):
        streams = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
        }
        return subprocess.Popen(
            [str(word) for word in argv],
            cwd=cwd or self.home,
            env=self.env | (env or {}),
            encoding="utf-8",
            errors="surrogateescape",
            **streams | options,
        )

    def run(self, *argv, code=0, input=None, **options):
        if input is not None:
            options["stdin"] = subprocess.PIPE
        with self.start(*argv, **options) as child:
            try:
                out, err = child.communicate(input, timeout=180)
            finally:
                child.kill()
        assert "Traceback" not in (err or ""), err
        assert code is None or child.returncode == code, (
            f"{argv} exited {child.returncode}\n{out}{err}"
        )
        return subprocess.CompletedProcess(argv, child.returncode, out, err)

    def git(self, cwd, *args, **options):
        return self.run("git", *args, cwd=cwd, **options).stdout.rstrip("\n")

    def poly(self, *args, **options):
        return self.run("git", "poly", *args, **options)

    def json(self, command, *args, **options):
        return json.loads(self.poly(command, "--json", *args, **options).stdout)

    def repos_in(self, *args, **options):
        """The first set of a command's JSON, as its repos by name."""
        return {repo["name"]: repo for repo in self.json(*args, **options)["sets"][0]["repos"]}

    def config(self, key, *values):
        for value in values:
            self.git(self.home, "config", "--global", "--add", key, value)

    def settings(self):
        """Each key and value that `git poly config` reports."""
        return [(row["key"], row["value"]) for row in self.json("config")["config"]]

    def remote(self, name):
        return self.base / "remotes" / f"{name}.git"

    def repo(self, name, files=None, *, init=(), clone=(), remote=True, register=True):
        """A clone with one commit, and the bare remote that it was cloned from."""
        path = self.code / name
        seed = self.base / "seeds" / name if remote else path
        seed.mkdir(parents=True)
        self.git(seed, "init", "-q", *init)
        content = {"README": f"{name}\n", ".gitignore": ".env\n*.log\nnode_modules/\n"}
        self.commit(seed, content | (files or {}), "start")
        if remote:
            self.git(self.base, "clone", "-q", "--bare", seed, self.remote(name))
            self.git(seed, "remote", "add", "origin", self.remote(name))
            self.git(self.base, "clone", "-q", *clone, f"file://{self.remote(name)}", path)
        if register:
            self.config("poly.repo", path)
        return path

    def pair(self):
        return self.repo("api"), self.repo("web")

    def commit(self, folder, files, message="change"):
        for name, content in files.items():
            if content is None:
                (folder / name).unlink()
            else:
                write(folder / name, content)
        self.git(folder, "add", "-A", "-f", "--", *files)
        self.git(folder, "commit", "-q", "-m", message)
        return self.head(folder)

    def head(self, folder, revision="HEAD"):
        return self.git(folder, "rev-parse", revision)

    def teammate(self, name, branch="main", start="main"):
        """Someone else's clone, on the remote's tip of that branch."""
        seed = self.base / "seeds" / name
        self.git(seed, "fetch", "-q", "origin")
        exists = self.git(self.remote(name), "branch", "--list", branch)
        self.git(seed, "checkout", "-q", "-B", branch, f"origin/{branch if exists else start}")
        return seed

    def upstream(self, name, files, branch="main", start="main"):
        """Someone else pushes a commit."""
        seed = self.teammate(name, branch, start)
        commit = self.commit(seed, files, "upstream")
        self.git(seed, "push", "-q", "origin", branch)
        return commit

    def add_submodule(self, clone, name, path=None):
        """Commit and push the named repo as a submodule of the clone."""
        self.git(clone, "submodule", "-q", "add", self.remote(name), path or name)
        self.git(clone, "commit", "-qm", f"add {name}")
        self.git(clone, "push", "-q")

    def land(self, name, branch, how="squash"):
        """Merge the clone's branch into the remote's main, as a forge would."""
        seed = self.teammate(name)
        self.git(seed, "fetch", "-q", self.code / name, branch)
        if how == "squash":
            self.git(seed, "merge", "-q", "--squash", "FETCH_HEAD")
            self.git(seed, "commit", "-q", "-m", "squashed")
        elif how == "rebase":
            self.git(seed, "cherry-pick", "-x", "HEAD..FETCH_HEAD")
        else:
            self.git(seed, "merge", "-q", f"--{how}", "--no-edit", "FETCH_HEAD")
        self.git(seed, "push", "-q", "origin", "main")

    def rewind(self, name, branch="main"):
        """Someone takes the last commit off the remote's branch."""
        self.git(self.remote(name), "update-ref", f"refs/heads/{branch}", f"{branch}^")

    def subjects(self, folder, span):
        return self.git(folder, "log", "--format=%s", span).splitlines()

    def next_step(self, name, *args):
        return self.json("status", name, *args)["sets"][0]["next"]

    def new(self, name, *args, **options):
        self.poly("new", name, "--no-launch", *args, **options)
        return self.root / name.replace("/", "--")

    def branches(self, repo):
        return self.git(repo, "for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").split()

    def worktrees(self, repo):
        listed = self.git(repo, "worktree", "list", "--porcelain").split("\n")
        return [line[9:] for line in listed if line.startswith("worktree ")][1:]

    def status(self, folder):
        return self.git(folder, "status", "--porcelain", "-uall")

    def state(self, worktree):
        """All that `restore` has to bring back."""
        asked = (
            ("status", "--porcelain=v2", "-b", "-uall"),
            ("ls-files", "-sv"),
            ("rev-parse", "HEAD"),
        )
        return tree(worktree), [self.git(worktree, *args) for args in asked]

    def collect_garbage(self, *repos):
        for repo in repos:
            self.git(repo, "reflog", "expire", "--expire=now", "--all")
            self.git(repo, "gc", "-q", "--prune=now")

    def sweep(self, days=0):
        """Expire the trash now, in the foreground."""
        code = "import sys; from gitpolytree.sets.store import Store\n"
        code += "from gitpolytree.removal.sweeper import sweep; "
        self.run(sys.executable, "-c", f"{code}sweep(Store(sys.argv[1]), {days})", self.root)

    def is_running(self, pid):
        state = self.run("ps", "-o", "stat=", "-p", pid, code=None).stdout.strip()
        return state[:1] not in ("", "Z")

    def assert_nothing_made(self, *repos):
        assert [path.name for path in self.root.glob("[!.]*")] == []
        assert self.json("list")["sets"] == []
        for repo in repos:
            assert self.branches(repo) == ["main"]
            assert self.worktrees(repo) == []

    def recorder(self, name, body=""):
        """A program on PATH that notes its calls. Returns a function that gives them."""
        log = self.base / f"{name}.calls"
        (self.bin / name).unlink(missing_ok=True)
        write(
            self.bin / name, RECORDER.format(python=sys.executable, log=str(log), body=body), 0o755
        )
        return lambda: (
            [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []
        )
