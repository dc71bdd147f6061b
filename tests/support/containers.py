"""Container engines, with an image made from this machine's programs so that nothing is pulled."""

import os
import re
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

from support.world import need, until, write

IMAGE = "localhost/git-poly-test:2"
PROGRAMS = "sh git socat curl cat chmod env grep ip ln ls mkdir mv rm sleep touch true tty"
SETTINGS = """\
[containers]
default_ulimits = ["nofile=1024:1024", "nproc=4096:4096"]
netns = "host"
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "file"
"""


def use_podman(world):
    need("podman")
    world.env["CONTAINERS_CONF"] = str(write(world.base / "containers.conf", SETTINGS))
    if os.getuid():
        world.env["XDG_DATA_HOME"] = os.path.expanduser("~/.local/share")
    if world.run("podman", "image", "exists", IMAGE, code=None).returncode == 0:
        return
    world.run("podman", "import", "--quiet", _image_archive(world.base), IMAGE)


def _image_archive(folder):
    programs = [f"/usr/bin/{name}" for name in PROGRAMS.split()]
    needed = subprocess.run(["ldd", *programs], capture_output=True, text=True, check=True).stdout
    with tarfile.open(folder / "image.tar", "w", dereference=True) as archive:
        paths = {*programs, "/bin/sh", "/tmp", *re.findall(r"(/\S+) \(0x", needed)}
        # Docker would make a folder that is not in the archive unreadable.
        paths |= {str(above) for path in paths for above in Path(path).parents[:-1]}
        for path in sorted(paths):
            archive.add(path, recursive=False)
    return folder / "image.tar"


class Lab:
    """Two hosts in namespaces of their own: a machine that runs Docker, and a server beyond it.

    Neither has a way to any real network. Everything in them ends with their first process.
    """

    MACHINE = "192.0.2.1"
    SERVER = "192.0.2.2"
    _SETUP = f"""
        mount -t tmpfs tmpfs /run
        ip link set lo up
        ip netns add beyond
        ip link add out type veth peer name in netns beyond
        ip address add {MACHINE}/24 dev out
        ip link set out up
        ip -n beyond address add {SERVER}/24 dev in
        ip -n beyond link set in up
        ip -n beyond route add default via {MACHINE}
        ip netns exec beyond socat TCP-LISTEN:80,fork 'SYSTEM:echo beyond' &
        mkdir site
        ip netns exec beyond /usr/bin/python3 -m http.server -d site 8000 >/dev/null 2>&1 &
        echo '{{}}' >daemon.json
        dockerd -H "unix://$PWD/socket" --data-root "$PWD/data" --exec-root /run/docker \\
            --config-file daemon.json --iptables=false --ip-masq=false --storage-driver=vfs \\
            --default-ulimit nofile=1024:1024 >log 2>&1
    """

    def __init__(self):
        need("dockerd")
        assert os.getuid() == 0, "only root can start Docker's engine"
        self._folder = Path(
            tempfile.mkdtemp(prefix="docker", dir="/tmp")
        )  # a socket's path is short
        self.docker_host = f"unix://{self._folder}/socket"
        namespaces = ["--net", "--mount", "--pid", "--fork", "--mount-proc", "--kill-child"]
        self._process = subprocess.Popen(
            ["unshare", *namespaces, "sh", "-ec", self._SETUP],
            cwd=self._folder,
            env={"PATH": "/usr/bin:/bin:/usr/sbin:/sbin", "HOME": str(self._folder)},
            stdin=subprocess.DEVNULL,
        )
        self.enter = ["nsenter", f"--net=/proc/{self._process.pid}/ns/net"]
        until(self._is_up)
        assert self._docker("import", _image_archive(self._folder), IMAGE).returncode == 0

    def _docker(self, *args):
        argv = ["/usr/bin/docker", "-H", self.docker_host, *args]
        return subprocess.run(argv, capture_output=True, check=False)

    def _is_up(self):
        assert self._process.poll() is None, (self._folder / "log").read_text()
        return (self._folder / "socket").exists() and self._docker("info").returncode == 0

    def close(self):
        self._process.kill()
        self._process.wait()
        shutil.rmtree(self._folder, ignore_errors=True)
