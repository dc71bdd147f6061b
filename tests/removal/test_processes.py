"""Processes that are still using a set."""

import os
import pty
import shutil

import pytest

from gitpolytree import running as running_processes

from support.removal import running
from support.world import linux_only, need


def test_one_that_stands_there_is_named(world, folder):
    with running(world, "sleep", "60", cwd=folder / "api") as server:
        said = world.poly("rm", "f", "-y", code=5).stderr
    assert f"`sleep 60` is still running there (process {server.pid})" in said


def test_an_open_file_counts(world, folder):
    with open(folder / "api/out.log", "w") as log, running(world, "sleep", "60", stdout=log):
        world.poly("rm", "f", "-y", code=5)


@linux_only
def test_a_program_from_there_counts(world, folder):
    program = shutil.copy(need("sleep"), folder / "sleep")
    with running(world, program, "60"):
        world.poly("rm", "f", "-y", code=5)


def test_one_in_a_member_that_stays_does_not_count(world, folder):
    with running(world, "sleep", "60", cwd=folder / "api"):
        world.poly("rm", "f", "-r", "web", "-y")


def test_force_removes_the_set_and_names_the_process(world, folder):
    with running(world, "sleep", "60", cwd=folder):
        assert "sleep 60" in world.poly("rm", "f", "-yf").stderr


def test_our_own_pipeline_does_not_count(world, folder):
    world.run("sh", "-c", "yes | git poly rm -y | cat | cat", cwd=folder)
    assert not folder.exists()


def test_a_background_job_of_the_calling_script_counts(world, folder):
    steps = "sleep 60 & git poly rm -y; code=$?; kill $!; exit $code"
    world.run("sh", "-c", steps, cwd=folder, code=5)


def test_a_shell_at_its_prompt_does_not_count(world, folder):
    keyboard, terminal = pty.openpty()
    with running(world, "sh", cwd=folder, stdin=terminal):
        world.poly("rm", "f", "-y")
    os.close(keyboard)
    os.close(terminal)


def test_the_hook_may_stop_it(world, folder):
    with running(world, "sleep", "60", cwd=folder) as server:
        world.config("poly.repo.api.preRemove", f"kill {server.pid}")
        world.poly("rm", "f", "-y")


def test_one_that_outlives_the_hook_counts(world, folder):
    world.config("poly.preRemove", "true")
    with running(world, "sleep", "60", cwd=folder):
        world.poly("rm", "f", "-y", code=5)
    assert folder.exists()


@pytest.mark.parametrize("hook", ["", "true"])
def test_prune_keeps_the_set(world, folder, hook):
    world.config("poly.preRemove", hook)
    with running(world, "sleep", "60", cwd=folder):
        assert "sleep 60" in world.poly("prune", "--older-than", "0", "-y").stdout
    assert folder.exists()


def test_lsof_finds_it_where_there_is_no_proc(world, monkeypatch):
    need("lsof")
    monkeypatch.setattr("sys.platform", "darwin")
    with running(world, "sleep", "60", cwd=world.code) as server:
        assert running_processes.inside([str(world.code)]) == [(server.pid, ["sleep", "60"])]
