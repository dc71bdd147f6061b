"""A container image made from this machine's own programs, so that nothing is pulled."""

import os
import re
import subprocess
import tarfile

from support.world import need, write

IMAGE = "localhost/git-poly-test:1"
PROGRAMS = "sh git socat curl cat chmod env grep ln ls mkdir mv rm sleep touch true tty"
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
    programs = [f"/usr/bin/{name}" for name in PROGRAMS.split()]
    needed = subprocess.run(["ldd", *programs], capture_output=True, text=True, check=True).stdout
    with tarfile.open(world.base / "image.tar", "w", dereference=True) as archive:
        for path in {*programs, "/bin/sh", *re.findall(r"(/\S+) \(0x", needed)}:
            archive.add(path)
        archive.add("/tmp", recursive=False)
    world.run("podman", "import", "--quiet", world.base / "image.tar", IMAGE)
