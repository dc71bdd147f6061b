"""Docker cannot run here, so what it would be given is checked as text."""


def test_docker_gets_what_podman_gets(world):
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
