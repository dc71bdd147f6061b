"""Sets for the tests of `merge` and of pull requests."""

import json


def manifest(name, version, **dependencies):
    content = {"name": name, "version": version, "dependencies": dependencies}
    return {"package.json": json.dumps(content)}


def library_and_app(world, make_repo):
    """The set `f`, with a commit in both members. It names the app before the library it uses."""
    make_repo("app", manifest("app", "1.0.0", lib="^1.0.0"))
    make_repo("lib", manifest("lib", "1.0.0"))
    folder = world.new("f")
    for name in ("app", "lib"):
        world.commit(folder / name, {"feature": name}, f"Change {name}")
    return folder


def has_feature(world, repo, path="feature"):
    """Whether the repo's main branch has the file."""
    return path in world.git(repo, "ls-tree", "--name-only", "main").split("\n")
