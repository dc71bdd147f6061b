from support.containers import IMAGE, use_podman
from support.sandboxes import SandboxedSet
from support.world import linux_only, write


def test_docker_gets_what_podman_gets(world):
    """Docker is never run, so what it would be given is checked as text."""
    world.pair()
    world.config("poly.image", "mine")
    world.config("poly.network", "none")
    world.new("f")
    lines = {}
    for engine in ("docker", "podman"):
        world.recorder(engine)
        argv = world.json("link", "f", "--sandbox", engine, env={"ANTHROPIC_API_KEY": "KEY"})[
            "launch"
        ]["argv"]
        lines[engine] = [
            word for word in argv[1:] if not word.startswith(("--http-proxy", "--userns"))
        ]
    assert lines["docker"] == lines["podman"]
    assert "=KEY" not in "".join(lines["docker"])
    objects = world.code / "api/.git/objects"
    assert {
        "--cap-drop=ALL",
        "--network=none",
        "--env=ANTHROPIC_API_KEY",
        f"--mount=type=bind,source={objects},target={objects},readonly",
    } <= set(lines["docker"])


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
