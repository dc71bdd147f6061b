"""What a box holds, whichever program builds it."""

from typing import NamedTuple, Protocol

from gitpolytree.model import Launch

PROXY_PORT = 3128  # inside a box that has no network of its own


class Mount(NamedTuple):
    """Everything appears at its own path, except a `.git` file that stands in for another."""

    path: str
    writable: bool = False
    source: str | None = None


class Cache(NamedTuple):
    """A package cache of the user's: read through, while writes go nowhere."""

    variable: str
    home: str
    shared: str


class Proxy(NamedTuple):
    socket: str
    port: int


class Box(NamedTuple):
    label: str  # the same for every box of one set
    folder: str  # ours, on the host; the box cannot write it
    home: str
    mounts: list[Mount]
    programs: list[str]  # the host's files and folders that the agent and tools need
    private: list[str]  # to hide even where a system folder holds them
    git_dirs: dict[str, str]  # the private git folder of each worktree
    caches: list[Cache]
    network: str
    proxy: Proxy | None
    image: str = ""

    def ordered_mounts(self) -> list[Mount]:
        """Parents first; where two want one path, the read-only one wins."""
        by_path = {m.path: m for m in sorted(self.mounts, key=lambda mount: not mount.writable)}
        return sorted(by_path.values(), key=lambda mount: mount.path.split("/"))


class Backend(Protocol):
    def check(self) -> None:
        """Raise unless it can give its guarantees on this machine."""

    def wrap(self, box: Box, launch: Launch, terminal: bool) -> Launch: ...


def proxy_variables(port: int) -> dict[str, str]:
    names = ("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy")
    return dict.fromkeys(names, f"http://127.0.0.1:{port}") | {"NODE_USE_ENV_PROXY": "1"}


def through_socket(box: Box, launch: Launch) -> Launch:
    """Inside the box, turn the proxy's socket back into a port, then start the program."""
    if not box.proxy:
        return launch
    listen = f"TCP-LISTEN:{PROXY_PORT},bind=127.0.0.1,reuseaddr,fork"
    script = (
        'command -v socat >/dev/null || { echo "git poly: the box has no socat" >&2; exit 127; }\n'
        f'(cd "$0" && exec socat {listen} UNIX-CONNECT:socket) </dev/null >/dev/null 2>&1 &\n'
        f"n=0; until grep -q ':{PROXY_PORT:04X} ' /proc/net/tcp || [ $((n += 1)) -gt 300 ]; "
        "do sleep 0.01; done\n"
        'exec "$@"'
    )
    argv = ["sh", "-c", script, box.proxy.socket.rpartition("/")[0], *launch.argv]
    return launch._replace(argv=argv, env={**proxy_variables(PROXY_PORT), **launch.env})
