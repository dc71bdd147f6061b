"""A set in a real sandbox. The agent is a shell script."""

from support.world import until, write

REFUSED = 'refused() { if (eval "$1") 2>/dev/null; then echo "allowed: $1"; exit 1; fi; }\n'


class SandboxedSet:
    def __init__(self, world, kind):
        self.world, self.kind = world, kind
        self.api, self.web = world.pair()
        self.docs = world.repo("docs")
        self.folder = world.root / "f"
        world.config("poly.agent", "script")
        world.config("poly.agent.script.cmd", "sh -ec")

    def make(self):
        self.world.new("f", "--ref", "docs", "--sandbox", self.kind)
        return self

    def agent(self, commands, **options):
        return self.world.poly("link", "f", "--prompt", REFUSED + commands, **options)

    def start(self, commands, then="[ -e go.log ]"):
        """An agent that runs its commands, then waits until `then` succeeds."""
        wait = f"touch ready.log; until {then}; do sleep 0.05; done"
        child = self.world.start("git-poly", "link", "f", "--prompt", f"{commands}; {wait}")
        until(lambda: (self.folder / "api/ready.log").exists() or child.poll() is not None)
        assert child.poll() is None, child.communicate()[1]
        return child

    def finish(self, child):
        write(self.folder / "api/go.log")
        return child.communicate()[1]

    def subjects(self, clone, branch="f"):
        return self.world.git(clone, "log", "--format=%s", branch).split("\n")

    def agreement_file(self):
        """Where the host notes what api's worktree and its sandbox last agreed on."""
        return self.world.root / ".poly/sets/f/members/api/box/synced.json"
