from support.world import write


def test_live_progress_shows_what_each_repo_is_doing(world, screen):
    world.pair()
    world.config(
        "poly.postCreate",
        f"echo compiling $POLY_REPO; until [ -e {world.base}/go ]; do sleep 0.05; done",
    )
    terminal = screen()
    terminal.type("git poly new f --no-launch")
    terminal.wait("api postCreate  compiling api")
    terminal.wait("web postCreate  compiling web")
    write(world.base / "go")
    assert "compiling" not in terminal.wait("is ready")
