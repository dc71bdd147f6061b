"""What the user's shell had loaded for the clone does not reach the set."""

import json

from support.world import need, script


def test_direnv_is_undone_for_hooks_and_agents(world):
    envrc = "export PORT=3000 EDITOR=theirs\nPATH_add tools\n"
    api = world.repo("api", {".envrc": envrc})
    script(api / ".git/hooks/post-checkout", 'echo "$PORT" > checkout.log')
    world.config("poly.postCreate", 'echo "$PORT" > hook.log')
    calls = world.recorder("claude")
    world.env["EDITOR"] = "mine"
    world.run(need("direnv"), "allow", cwd=api)
    world.env |= json.loads(world.run(need("direnv"), "export", "json", cwd=api).stdout)

    world.poly("new", "f", cwd=api)
    seen = calls()[0]["env"]
    assert (world.root / "f/api/checkout.log").read_text() == "\n"
    assert (world.root / "f/api/hook.log").read_text() == "\n"
    assert "PORT" not in seen
    assert seen["EDITOR"] == "mine"
    assert str(api) not in seen["PATH"]


def test_poetry_installs_in_the_member_and_not_in_conda(world):
    world.repo("api", {"poetry.lock": ""})
    calls = world.recorder("poetry")
    conda = str(world.base / "conda/envs/api")
    active = {"CONDA_PREFIX": conda, "CONDA_DEFAULT_ENV": "api", "CC": f"{conda}/bin/cc"}
    world.new("f", env=active | {"PATH": f"{conda}/bin:{world.env['PATH']}"})
    seen = calls()[0]["env"]
    assert [name for name, value in seen.items() if conda in value] == []
    assert seen["POETRY_VIRTUALENVS_IN_PROJECT"] == "true"
