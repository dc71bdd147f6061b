"""Tiny npm and Yarn projects whose dependencies are archives in the repo, so all is offline."""

import io
import json
import tarfile

from support.world import PROJECT, need, write

YARN = PROJECT / ".cache/node/node_modules/yarn/bin/yarn.js"


def archive(path, name, files=None, version="1.0.0", **fields):
    manifest = json.dumps({"name": name, "version": version, **fields})
    content = {"package.json": manifest, "index.js": f"module.exports = '{name}'\n"}
    path.parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(path, "w:gz") as packed:
        for inner, text in (content | (files or {})).items():
            info = tarfile.TarInfo(f"package/{inner}")
            info.size = len(text)
            packed.addfile(info, io.BytesIO(text.encode()))


def node_repo(
    world, tool="npm", *, fields=None, files=None, dependency=None, packed=None, forge=None
):
    """The clone `web`. `dependency` has the arguments for its one archive, `packed` for others."""
    world.env |= {"npm_config_offline": "true", "npm_config_update_notifier": "false"}
    if tool == "yarn":
        (world.bin / "yarn").symlink_to(need(str(YARN)))
        world.env["YARN_CACHE_FOLDER"] = str(world.base / "yarn-cache")  # root's is not in HOME
        write(world.home / ".yarnrc", "disable-self-update-check true\n--offline true\n")
    dependency = {"name": "tiny", **(dependency or {})}
    manifest = {"name": "web", "private": True}
    manifest["dependencies"] = {dependency["name"]: "file:./tiny.tgz"}
    web = (forge or world).repo(
        "web", {"package.json": json.dumps(manifest | (fields or {})), **(files or {})}
    )
    for path, arguments in {"tiny.tgz": dependency, **(packed or {})}.items():
        archive(web / path, **arguments)
    only_lock = ["--package-lock-only"] if tool == "npm" else []
    world.run(tool, "install", "--ignore-scripts", *only_lock, cwd=web)
    world.git(web, "add", "-A")
    world.git(web, "commit", "-qm", "lock")
    world.git(web, "push", "-q")
    return web


def is_reused(world, name, *args, **options):
    """Make a set, and say where its dependencies came from."""
    return "(reused)" in world.poly("new", name, "--no-launch", *args, **options).stdout


def stored_installs(world):
    return [path.parent for path in world.root.glob(".poly/installs/*/about.json")]
