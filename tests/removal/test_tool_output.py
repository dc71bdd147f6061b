"""Dependency and cache folders expire only if all in them is a tool's."""

import base64
import hashlib
import os
import sys
import time

import pytest

from support.removal import expire, trashed
from support.world import write

INSTALL = "mkdir -p node_modules/lib && echo 1 > node_modules/lib/index.js"


@pytest.fixture
def member(world):
    """It has just been installed. Its notes keep its entry in the trash."""
    world.repo("api", {".gitignore": "*.log\nnode_modules/\nenv/\ntarget/\n.*cache/\n.DS_Store\n"})
    world.config("poly.install", INSTALL)
    write(world.base / "old/patch.js")
    member = world.new("f") / "api"
    write(member / "notes.log")
    time.sleep(0.02)  # file times are coarse
    return member


def test_an_untouched_install_goes_and_is_made_again(world, member):
    expire(world)
    assert trashed(world) == ["notes.log"]
    world.poly("restore", "f")
    world.new("f")
    assert (member / "node_modules/lib/index.js").exists()


@pytest.mark.parametrize(
    "change",
    [
        "echo mine > node_modules/lib/mine.js",
        "echo mine >> node_modules/lib/index.js",
        "echo mine >> node_modules/lib/index.js; touch -t 200001010000 node_modules/lib/index.js",
        'mv "$0/old" node_modules/old',
        'mv "$0/old/patch.js" node_modules',
    ],
)
def test_a_change_after_the_install_keeps_the_whole_folder(world, member, change):
    world.run("sh", "-c", change, world.base, cwd=member)
    expire(world)
    assert "node_modules/lib/index.js" in trashed(world)


def test_an_edit_outlasts_the_users_install_that_left_it_in_place(world, member):
    write(member / "node_modules/lib/index.js", "mine")
    time.sleep(0.02)
    write(member / "node_modules/.package-lock.json")
    expire(world)
    assert "node_modules/lib/index.js" in trashed(world)


def install_again(world):
    world.config("poly.install", "touch node_modules/another.js")
    world.new("f")


def test_an_edit_outlasts_our_install_that_left_it_in_place(world, member):
    write(member / "node_modules/lib/index.js", "mine")
    install_again(world)
    expire(world)
    assert "node_modules/lib/index.js" in trashed(world)


def test_what_two_of_our_installs_wrote_goes(world, member):
    install_again(world)
    assert (member / "node_modules/another.js").exists()
    expire(world)
    assert trashed(world) == ["notes.log"]


def test_inner_caches_do_not_count_as_changes(world, member):
    write(member / "node_modules/.vite/deps/a.js")
    write(member / "node_modules/lib/__pycache__/a.pyc")
    expire(world)
    assert trashed(world) == ["notes.log"]


def test_a_new_hard_link_from_elsewhere_is_no_change(world, member):
    os.link(member / "node_modules/lib/index.js", world.base / "linked")
    expire(world)
    assert trashed(world) == ["notes.log"]


def test_without_evidence_of_an_install_the_folder_stays(world):
    world.repo("api")
    write(world.new("f") / "api/node_modules/lib/index.js")
    expire(world)
    assert trashed(world) == ["node_modules/lib/index.js"]


def test_caches_and_finder_files_do_not_keep_an_entry(world, member):
    (member / "notes.log").unlink()
    write(member / ".pytest_cache/v/cache/nodeids")
    write(member / ".pytest_cache/README.md")
    write(member / ".DS_Store")
    write(member.parent / ".DS_Store")
    expire(world)
    assert world.json("restore", "--list")["sets"] == []


def test_a_file_at_the_top_of_a_cache_stays(world, member):
    write(member / "target/CACHEDIR.TAG")
    write(member / "target/debug/program")
    write(member / "target/results.csv")
    expire(world)
    assert trashed(world) == ["notes.log", "target/results.csv"]


@pytest.fixture
def virtualenv(world, member):
    """It has one package, installed as pip would."""
    top = member / "env"
    world.run(sys.executable, "-m", "venv", "--without-pip", top)
    (packages,) = top.glob("lib/*/site-packages")
    write(packages / "lib.py", "1")
    digest = base64.urlsafe_b64encode(hashlib.sha256(b"1").digest()).decode().rstrip("=")
    record = f"lib.py,sha256={digest},1\nlib-1.dist-info/RECORD,,\n"
    write(packages / "lib-1.dist-info/RECORD", record)
    return top


def test_a_virtualenv_with_only_its_own_files_goes(world, virtualenv):
    expire(world)
    assert trashed(world) == ["notes.log"]


@pytest.mark.parametrize("edited", [False, True])
def test_a_pip_that_came_with_a_wrong_digest_goes_unless_it_is_edited(world, virtualenv, edited):
    (packages,) = virtualenv.glob("lib/*/site-packages")
    patched = write(packages / "pip/ssl.py", "patched by the distribution")
    write(packages / "pip-1.dist-info/RECORD", "pip/ssl.py,sha256=a,1\npip-1.dist-info/RECORD,,\n")
    if edited:
        time.sleep(0.02)
        write(patched, "mine")
    expire(world)
    assert ("env/pyvenv.cfg" in trashed(world)) is edited


@pytest.mark.parametrize(
    "change",
    [
        "echo mine > train.py",
        "echo mine > bin/helper",
        "cd lib/*/site-packages; echo mine >> lib.py",
        "sleep 0.7; echo export A=1 >> bin/activate",
    ],
)
def test_a_virtualenv_with_anything_else_stays(world, virtualenv, change):
    world.run("sh", "-c", change, cwd=virtualenv)
    expire(world)
    assert "env/pyvenv.cfg" in trashed(world)
