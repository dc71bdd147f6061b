"""Costs that must not grow faster than the job."""

import time

from fleet import ROUNDS, alternate, ours, row


def compare(label, small, large):
    times = alternate({"small": small, "large": large}, ROUNDS)
    row(label, times["small"], times["large"], f"{times['large'] / times['small']:.1f}x")


def with_commits(fleet, name):
    fleet.poly("new", name, "--no-launch")
    fleet.poly("run", "--set", name, "sh", "-c", "echo 1 >> pkg0/mod0/f1.py; git commit -qam work")


def untracked_files():
    fleet = ours(1, 80)
    for count in (2000, 20_000):
        fleet.poly("new", f"s{count}", "--no-launch")
        for number in range(count):
            folder = fleet.home / f"polytree/s{count}/r000/new{number // 50}"
            folder.mkdir(exist_ok=True)
            (folder / f"{number}.txt").write_text(f"{number}\n")
    compare(
        "diff, 2,000 / 20,000 untracked files",
        lambda: fleet.poly("diff", "s2000"),
        lambda: fleet.poly("diff", "s20000"),
    )
    fleet.close()


def other_sets():
    alone, crowded = ours(3, 80), ours(3, 80)
    for number in range(100):
        with_commits(crowded, f"other{number}")
    for fleet in (alone, crowded):
        with_commits(fleet, "f")
    time.sleep(1.1)
    for label, args in (("status", ("status", "f")), ("list", ("list",))):
        compare(
            f"{label}, alone / beside 100 sets",
            lambda args=args: alone.poly(*args),
            lambda args=args: crowded.poly(*args),
        )
    alone.close()
    crowded.close()


def busy_base():
    """The feature and every commit of its base change the same file."""
    fleet = ours(1, 80, commits=2002)
    for behind in (1, 2000):
        name = f"behind{behind}"
        fleet.poly("new", name, "--no-launch")
        steps = f"git reset -q --hard HEAD~{behind}; echo ours > VERSION; git commit -qam work"
        fleet.poly("run", "--set", name, "sh", "-c", steps)

    def first_status(name):
        fleet.poly("run", "--set", name, "sh", "-c", "date +%N > VERSION; git commit -qam more")
        return fleet.poly("status", name)

    compare(
        "status after a commit, 1 / 2,000 behind",
        lambda: first_status("behind1"),
        lambda: first_status("behind2000"),
    )
    fleet.close()


def main():
    row("medians, ms", "small", "large", "ratio")
    untracked_files()
    other_sets()
    busy_base()
