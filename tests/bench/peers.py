"""Side by side with the other tools. Each has its own repos, and its default settings."""

import itertools
import time

from fleet import ROUNDS, TOOLS, Fleet, alternate, row


class Ours(Fleet):
    tool, sets = "ours", "polytree"

    def configure(self):
        self.poly("init", self.code)

    def commands(self, name):
        return {
            "new": f"git poly new {name} --no-launch",
            "list": "git poly list",
            "rm": f"git poly rm {name} -y",
            "paths": f"git poly paths {name}",
        }


class Polytree(Fleet):
    tool, sets = "polytree", "polytree"

    def configure(self):
        (self.home / ".config/polytree").mkdir(parents=True)
        repos = "".join(f'[[repos]]\npath = "{self.code / name}"\n' for name in self.names)
        (self.home / ".config/polytree/config.toml").write_text(f'backend = "git"\n{repos}')

    def commands(self, name):
        return {
            "new": f"polytree new {name} --no-launch",
            "list": "polytree list",
            "rm": f"polytree rm {name} -y",
            "paths": f"polytree paths {name}",
        }


class Spawnpoint(Fleet):
    tool, sets = "spawnpoint", ".spawnpoint/workspaces"

    def configure(self):
        (self.home / ".spawnpoint").mkdir()
        (self.home / ".spawnpoint/config.toml").write_text(
            f'scan_dirs = ["{self.code}"]\ncheck_updates = false\n'
        )

    def commands(self, name):
        return {
            "new": f"spawnpoint create --no-input --repos {','.join(self.names)} --branch {name}",
            "list": "spawnpoint list",
            "rm": f"spawnpoint cleanup --no-input --workspaces {name} --delete-branches",
        }


class Grove(Fleet):
    tool, sets = "grove", ".grove/workspaces"

    def configure(self):
        self.run("gw", "init", self.code)

    def commands(self, name):
        return {
            "new": f"gw create {name} -r {','.join(self.names)} -b {name}",
            "list": f"gw status {name}",
            "rm": f"gw delete {name} --force",
        }


class Anvil(Fleet):
    """Its list only prints an inventory, and looks at no repo, so it is not compared."""

    tool, sets = "anvil", "workspaces"

    def configure(self):
        (self.home / "workspaces/.anvil").mkdir(parents=True)

    def commands(self, name):
        clones = " ".join(str(self.code / each) for each in self.names)
        return {
            "new": f"anvil create --target workspaces/{name} {clones}",
            "rm": f"anvil clean workspaces/{name} --yes",
        }


KINDS = (Ours, Polytree, Spawnpoint, Grove, Anvil)
numbers = itertools.count()


def fleets(repos, files, kinds=KINDS):
    made = {kind.tool: kind(kind.tool, repos, files) for kind in kinds}
    for fleet in made.values():
        fleet.configure()
    return made


def do(fleet, verb, name):
    elapsed = fleet.run(*fleet.commands(name)[verb].split())
    checkouts = list((fleet.home / fleet.sets / name).glob("*/pkg0/mod0/f0.py"))
    assert len(checkouts) == (0 if verb == "rm" else len(fleet.names)), (fleet.tool, verb)
    return elapsed


def cycle(fleet, timed):
    name = f"set{next(numbers)}"
    times = {verb: do(fleet, verb, name) for verb in ("new", "rm")}
    fleet.empty_trash()
    return times[timed]


def compare(label, made, measure, rounds=ROUNDS):
    times = alternate(
        {tool: lambda fleet=fleet: measure(fleet) for tool, fleet in made.items()}, rounds
    )
    best = min(value for tool, value in times.items() if tool != "ours")
    row(label, *(times.get(kind.tool, "") for kind in KINDS), f"{best / times['ours']:.1f}x")


def main():
    row("medians, ms", *(kind.tool for kind in KINDS), "ahead by")
    made = fleets(10, 2000)
    for seconds, label in ((0.4, "0.4 s latency"), (0, "no latency")):
        for fleet in made.values():
            fleet.latency(seconds)
        compare(f"new, 10 x 2,000 files, {label}", made, lambda fleet: cycle(fleet, "new"))
    compare("rm, that set", made, lambda fleet: cycle(fleet, "rm"))
    for fleet in made.values():
        do(fleet, "new", "kept")
    time.sleep(1.1)  # until then git must hash every fresh file, for every tool
    listers = {tool: fleet for tool, fleet in made.items() if "list" in fleet.commands("")}
    compare("list, that set", listers, lambda fleet: do(fleet, "list", "kept"), ROUNDS * 3)
    do(made["ours"], "rm", "kept")
    sweep = (
        TOOLS / "ours/bin/python",
        "-m",
        "gitpolytree.removal.sweeper",
        made["ours"].home / "polytree",
    )
    row("  background: measuring it in the trash", made["ours"].run(*sweep, 30))
    row("  background: expiring it", made["ours"].run(*sweep, 0))
    for fleet in made.values():
        fleet.close()

    for repos, files in ((3, 200), (2, 15000)):
        made = fleets(repos, files)
        compare(f"new, {repos} x {files:,} files", made, lambda fleet: cycle(fleet, "new"))
        for fleet in made.values():
            fleet.close()

    made = fleets(40, 40, (Ours, Polytree))
    for fleet in made.values():
        do(fleet, "new", "kept")
    compare("paths, 40 repos", made, lambda fleet: do(fleet, "paths", "kept"), ROUNDS * 3)
