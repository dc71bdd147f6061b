from support.containers import IMAGE, use_podman
from support.sandboxes import SandboxedSet
from support.world import linux_only, write


@linux_only
def test_a_template_is_built_only_when_it_changes(world):
    use_podman(world)
    sandbox = SandboxedSet(world, "podman").make()
    recipe = world.home / ".config/git-poly/templates/mine/Containerfile"
    assert world.poly("setup", "--template", "mine").stdout == f"{recipe}\n"
    assert "claude-code" in recipe.read_text()
    world.config("poly.template", "mine")
    try:
        for version, builds in (("1", True), ("1", False), ("2", True)):
            write(
                recipe, f"FROM {IMAGE}\nLABEL git-poly.test={world.base}\nENV VERSION={version}\n"
            )
            result = sandbox.agent("echo $VERSION")
            assert result.stdout == f"{version}\n"
            assert ("building" in result.stderr) == builds
    finally:
        images = world.run(
            "podman", "images", "-q", f"--filter=label=git-poly.test={world.base}"
        ).stdout.split()
        world.run("podman", "rmi", "--force", "--no-prune", *images, code=None)


@linux_only
def test_a_template_is_never_built_from_a_repo(world):
    use_podman(world)
    sandbox = SandboxedSet(world, "podman").make()
    world.config("poly.template", write(sandbox.folder / "api/image/Containerfile").parent)
    assert "inside a repo or a set" in sandbox.agent("true", code=5).stderr


@linux_only
def test_an_installer_that_the_image_lacks_is_a_note(world):
    use_podman(world)
    world.config("poly.image", IMAGE)
    world.repo("api", {"package.json": "{}", "package-lock.json": "{}"})
    result = world.poly("new", "f", "--no-launch", "--sandbox", "podman")
    assert "npm is not installed" in result.stderr + result.stdout
