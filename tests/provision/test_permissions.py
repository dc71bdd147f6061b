"""Nobody can read a copy who could not read its original."""

import os

import pytest

from gitpolytree.provision.permissions import Protection

from support.world import write


def mode_of(path):
    return path.stat().st_mode & 0o777


@pytest.fixture
def api(world):
    clone = world.repo("api")
    for folder in (world.code, clone):
        folder.chmod(0o755)
    write(clone / ".env", "A=1\n", 0o644)
    return clone


@pytest.mark.parametrize(("folder", "copy"), [(0o755, 0o644), (0o750, 0o640), (0o700, 0o600)])
def test_a_copy_loses_what_a_folder_above_the_original_denied(world, api, folder, copy):
    world.code.chmod(folder)
    assert mode_of(world.new("f") / "api/.env") == copy


def test_a_folder_above_both_takes_nothing_away(world, api):
    world.home.chmod(0o700)
    assert mode_of(world.new("f") / "api/.env") == 0o644


def test_a_copied_folder_is_as_private_as_its_original_was(world, api):
    write(api / "keys/.env").parent.chmod(0o755)
    api.chmod(0o700)
    assert mode_of(world.new("f") / "api/keys") == 0o700


def test_a_link_is_judged_by_where_it_leads(world, api):
    write(api / "private/secret", "A=1\n", 0o644).parent.chmod(0o700)
    (api / "key.log").symlink_to("private/secret")
    world.config("poly.copy", "key.log")
    assert mode_of(world.new("f") / "api/key.log") == 0o600


@pytest.mark.parametrize("key", ["poly.copy", "poly.symlink"])
def test_setting_an_env_entry_does_not_open_the_file_up(world, api, key):
    api.chmod(0o700)
    world.config(key, ".env")
    world.config("poly.env", "B=2")
    env = world.new("f") / "api/.env"
    assert env.read_text() == "A=1\nB=2\n"
    assert mode_of(env) == 0o600


def of_group(group_id, mode):
    """Giving a real file to another group takes rights that a test may not have."""
    return os.stat_result((mode, 0, 0, 1, os.getuid(), group_id, 0, 0, 0, 0))


@pytest.mark.parametrize(("original", "copy"), [(0o640, 0o600), (0o604, 0o600), (0o664, 0o644)])
def test_another_groups_rights_do_not_pass_to_ours(tmp_path, original, copy):
    path = write(tmp_path / "copy")
    protection = Protection(of_group(path.stat().st_gid + 1, original), [], has_acl=False)
    assert protection.mode_for(str(path)) == copy


def test_a_folder_that_only_another_group_can_enter_keeps_ours_out(tmp_path):
    path = write(tmp_path / "copy")
    ours = path.stat().st_gid
    protection = Protection(of_group(ours, 0o644), [of_group(ours + 1, 0o750)], has_acl=False)
    assert protection.mode_for(str(path)) == 0o600
