"""Against what the job must cost anyway: Python's start, a shell loop, the same command without."""

import time

from fleet import ROUNDS, TOOLS, alternate, completion, ours, row

# The same facts: changes, unfinished operation, distance from base and remote, conflicts, and
# whether it was merged, squashed or not.
STATUS_LOOP = """for repo in polytree/f/r*; do (cd $repo
    git status --porcelain=v2 --branch
    ls "$(git rev-parse --git-dir)" | grep -E 'rebase|MERGE_HEAD'
    git rev-list --left-right --count HEAD...origin/main
    git rev-list --left-right --count HEAD...origin/f
    git merge-tree --write-tree --name-only origin/main HEAD
    fork=$(git merge-base origin/main HEAD)
    git cherry origin/main $(git commit-tree -m squashed -p $fork HEAD^{tree})
); done"""
DIFF_LOOP = """for repo in polytree/f/r*; do (cd $repo
    cp "$(git rev-parse --git-path index)" ~/index
    export GIT_INDEX_FILE=~/index
    git add --intent-to-add .
    fork=$(git merge-base origin/main HEAD)
    git diff $fork --src-prefix=a/${repo##*/}/ --dst-prefix=b/${repo##*/}/
); done"""


def versus(label, floor, ours, rounds=ROUNDS * 3):
    times = alternate({"ours": ours, "floor": floor}, rounds)
    row(label, times["ours"], times["floor"], f"{times['ours'] / times['floor']:.2f}x")


def work_in(fleet, name="f"):
    """A pushed commit, an edit and a new file in each member, and a base that has moved on."""
    fleet.poly("run", "--set", name, "sh", "-c", "echo 1 >> pkg0/mod0/f1.py; git commit -qam work")
    fleet.poly("push", name)
    fleet.move_bases()
    fleet.poly("run", "--set", name, "sh", "-c", "echo 2 >> pkg0/mod0/f3.py; echo 3 > new.py")
    time.sleep(1.1)
    fleet.poly("run", "--set", name, "git", "status")


def fresh(fleet, *args):
    elapsed = fleet.poly("new", "g", "--no-launch", *args)
    fleet.poly("rm", "g", "-y")
    fleet.empty_trash()
    return elapsed


def slow_beside_slow():
    """One member's install takes a second, and so does another member's remote."""
    fleet = ours(2, 200)
    fleet.run("git", "-C", "code/r000", "config", "poly.install", "sleep 1")
    server = "sleep 1; git-upload-pack"
    fleet.run("git", "-C", "code/r001", "config", "remote.origin.uploadpack", server)
    versus(
        "new, slow install and remote / install only",
        lambda: fresh(fleet, "-r", "r000"),
        lambda: fresh(fleet),
        ROUNDS,
    )
    fleet.close()


def main():
    row("medians, ms", "ours", "floor", "ratio")
    fleet = ours(3, 200)
    fleet.poly("new", "f", "--no-launch")
    bare = lambda: fleet.run(TOOLS / "ours/bin/python", "-c", "pass")  # noqa: E731
    versus("git poly paths / python -c pass", bare, lambda: fleet.poly("paths", "f"))
    versus("git-poly-paths / python -c pass", bare, lambda: fleet.run("git-poly-paths", "f"))
    versus(
        "git poly link --print / python -c pass", bare, lambda: fleet.poly("link", "f", "--print")
    )
    versus(
        "completing a set / python -c pass",
        bare,
        lambda: fleet.run("git-poly", env=completion("git-poly rm ")),
    )

    slow_beside_slow()

    for number in range(100_000):
        folder = fleet.code / "r000/node_modules" / f"p{number // 50}"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{number}.js").touch()
    versus(
        "new with 100,000 in node_modules / without",
        lambda: fresh(fleet, "-r", "r001"),
        lambda: fresh(fleet, "-r", "r000"),
        ROUNDS,
    )
    fleet.close()

    fleet = ours(10, 2000)
    fleet.poly("new", "f", "--no-launch")
    fleet.run("git", "config", "--global", "poly.agent.true.cmd", "true")
    work_in(fleet)
    versus(
        "status, 10 x 2,000 / shell loop",
        lambda: fleet.run("sh", "-c", STATUS_LOOP),
        lambda: fleet.poly("status", "f"),
    )
    versus(
        "diff, 10 x 2,000 / shell loop",
        lambda: fleet.run("sh", "-c", DIFF_LOOP),
        lambda: fleet.poly("diff", "f"),
    )
    link = ("link", "f", "--agent", "true", "--sandbox")
    versus(
        "link in the os sandbox, 10 repos / none",
        lambda: fleet.poly(*link, "none"),
        lambda: fleet.poly(*link, "os"),
    )
    fleet.close()
