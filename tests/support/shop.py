"""The library and the app of the tutorial and of the README's picture."""

from support.packages import NpmRegistry, package_json


def make_repos(world, forge):
    """Returns the registry that has the published library. The caller closes it."""
    registry = NpmRegistry(world)
    registry.publish("pricing")
    world.env["npm_config_noproxy"] = "127.0.0.1"  # the stand-in forge is reached as a proxy
    forge.repo("pricing", {"package.json": package_json("pricing"), "index.js": ""})
    forge.repo("shop", {"package.json": package_json("shop", dependencies={"pricing": "^1"})})
    seed = world.teammate("shop")
    world.run("npm", "install", "--package-lock-only", cwd=seed)
    world.upstream("shop", {"package-lock.json": (seed / "package-lock.json").read_text()})
    return registry
