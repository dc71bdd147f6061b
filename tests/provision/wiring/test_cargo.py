"""Where the override is written. Cargo is a stand-in here, because CI has no Rust toolchain."""

import pytest

from support.world import write

CONFIG = ".cargo/config.toml"


@pytest.fixture
def crates(world):
    manifest = (
        '[package]\nname = "app"\n[dependencies]\nother = { package = "lib", version = "1" }\n'
    )
    world.repo("app", {"Cargo.toml": manifest})
    world.repo("lib", {"Cargo.toml": '[package]\nname = "lib"\nversion = "1.2.0"\n'})
    world.recorder("cargo", f"print('lib v1.2.0 ({world.root}/f/lib)')")


def test_the_override_is_in_the_sets_folder_while_it_is_needed(world, crates):
    folder = world.new("f")
    assert 'paths = ["lib"]' in (folder / CONFIG).read_text()
    world.poly("rm", "-y", "f", "-r", "lib")
    assert not (folder / ".cargo").exists()


def test_the_users_config_in_the_sets_folder_stays(world, crates):
    folder = world.new("f", "-r", "app")
    write(folder / CONFIG, "# mine\n")
    world.poly("add", "lib", cwd=folder)
    assert (folder / CONFIG).read_text() == "# mine\n"
    assert 'paths = ["../lib"]' in (folder / "app" / CONFIG).read_text()
    assert world.status(folder / "app") == ""


def test_a_member_that_is_left_alone_does_not_inherit_the_override(world, crates):
    world.repo("tool", {"Cargo.toml": '[package]\nname = "tool"\n[dependencies]\nlib = "1"\n'})
    world.config("poly.repo.tool.wire", "off")
    assert not (world.new("f") / CONFIG).exists()


def test_the_override_expires_from_the_trash(world, crates):
    world.new("f")
    world.poly("rm", "-y", "f")
    world.sweep()
    assert world.json("restore", "--list")["sets"] == []
