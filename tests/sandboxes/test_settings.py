"""The user's settings that come along into a sandbox, and the secrets that do not."""

import json
import tomllib

import pytest

from gitpolytree.agents import registry
from gitpolytree.sandboxes import agent_settings, formats, registries

from support.world import linux_only, script, write

pytestmark = linux_only


@pytest.fixture
def alone(world):
    """A set of one member in the os sandbox. It returns what a script prints as a named agent."""
    world.repo("api")
    world.new("f", "--sandbox", "os")

    def run_as(agent, commands, **options):
        script(world.bin / agent, f"cd; {commands}")
        return world.poly("link", "f", "--agent", agent, **options)

    return run_as


def test_claude_gets_its_rules_and_the_trust_in_the_clone(world, alone):
    write(world.home / ".claude/settings.json", '{"permissions": {"deny": ["Read(~/x)"]}}')
    trusted = {"hasTrustDialogAccepted": True}
    projects = {str(world.code / "api"): trusted | {"history": "x"}, "/other": trusted}
    write(world.home / ".claude.json", json.dumps({"projects": projects, "mcpServers": {"a": {}}}))
    shown = alone("claude", "cat .claude.json; echo; cat .claude/settings.json").stdout
    state, settings = map(json.loads, shown.split("\n", 1))
    assert state == {"projects": {str(world.root / "f/api"): trusted}}
    assert settings["permissions"]["deny"] == ["Read(~/x)", f"Read(/{world.home}/x)"]


def test_claude_gets_the_rules_that_are_local_to_the_clone(world, alone):
    local = {"permissions": {"deny": ["Bash(rm:*)", "Edit(/secret)"]}}
    write(world.code / "api/.claude/settings.local.json", json.dumps(local))
    settings = json.loads(alone("claude", "cat .claude/settings.json").stdout)
    assert settings["permissions"]["deny"] == ["Bash(rm:*)", f"Edit(/{world.root}/f/api/secret)"]


def test_a_model_on_this_machine_that_is_not_allowed_gets_a_hint(alone):
    result = alone("claude", "true", env={"ANTHROPIC_BASE_URL": "http://localhost:7003"})
    assert "--add poly.allowHost localhost:7003" in result.stderr


def test_a_setting_is_put_back_or_taken_away_at_each_entry(world, alone):
    write(world.home / ".claude/CLAUDE.md", "mine")
    skill = write(world.home / ".claude/skills/one/SKILL.md")
    alone("claude", "rm .claude/CLAUDE.md; mkdir .claude/CLAUDE.md")
    skill.unlink()
    assert alone("claude", "cat .claude/CLAUDE.md; ls .claude/skills/one").stdout == "mine"


def test_codex_gets_its_provider_with_the_key_but_no_mcp_server(world, alone):
    write(
        world.home / ".codex/config.toml",
        f'[model_providers.mine]\nenv_key = "MY_KEY"\n[mcp_servers.a]\ncommand = "a"\n'
        f'[projects."{world.code}/api"]\ntrust_level = "trusted"\n',
    )
    commands = "echo \"key = '$MY_KEY'\"; cat .codex/config.toml"
    assert tomllib.loads(alone("codex", commands, env={"MY_KEY": "dummy"}).stdout) == {
        "key": "dummy",
        "model_providers": {"mine": {"env_key": "MY_KEY"}},
        "projects": {f"{world.root}/f/api": {"trust_level": "trusted"}},
    }


def test_a_login_that_was_renewed_inside_is_kept(world, alone):
    write(world.home / ".codex/auth.json", "old")
    alone("codex", "echo renewed > .codex/auth.json")
    assert alone("codex", "cat .codex/auth.json").stdout == "renewed\n"


def test_a_login_in_the_keychain_gets_advice(world, alone):
    write(world.home / ".claude.json", '{"oauthAccount": {}}')
    assert "claude setup-token" in alone("claude", "true").stderr


def test_no_login_goes_to_the_trash(world, alone):
    write(world.home / ".claude/settings.json", '{"env": {"KEY": "fake-token"}}')
    alone("claude", "echo fake-token > .claude/.credentials.json")
    world.poly("rm", "f", "-y")
    assert world.run("grep", "-rl", "fake-token", world.root, code=None).stdout == ""


@pytest.mark.parametrize("agent", registry.BUILT_IN.values(), ids=registry.BUILT_IN)
def test_every_login_file_is_known_as_a_secret(agent):
    assert set(agent.login.files) <= set(agent_settings.BY_AGENT[agent.name].secrets)


def test_the_registry_comes_along_and_its_token_only_by_choice(world, alone):
    lines = ["registry=https://example.invalid/\n", "//example.invalid/:_authToken=fake\n"]
    write(world.home / ".npmrc", "".join(lines))
    assert alone("claude", "cat .npmrc").stdout == lines[0]
    world.config("poly.sandboxTokens", "true")
    assert alone("claude", "cat .npmrc").stdout == "".join(lines)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            ".npmrc",
            "@a:registry=https://u:SECRET@kept/\n_auth=SECRET\n; SECRET",
        ),
        (".yarnrc", 'registry "https://kept/"\n"//kept/:_authToken" "SECRET"\n'),
        (".yarnrc.yml", 'npmRegistryServer: "https://kept"\nnpmAuthToken: "SECRET=="\n'),
        (".yarnrc.yml", 'npmRegistries:\n  "https://kept":\n    npmAuthIdent: "u:SECRET"\n'),
        (".bunfig.toml", '[install]\nregistry = { url = "https://kept", token = "SECRET" }\n'),
        (".config/pip/pip.conf", "[global]\nextra-index-url =\n  https://token:SECRET@kept/\n"),
        (".config/uv/uv.toml", '[[index]]\nurl = "https://u:SECRET@kept/"\n'),
        (".cargo/config.toml", '[registries.a]\nindex = "https://kept"\ntoken = "SECRET"\n'),
    ],
)
def test_each_kind_of_registry_file_loses_only_its_tokens(inside, monkeypatch, name, content):
    for variable in ("CARGO_HOME", "PIP_CONFIG_FILE", "UV_CONFIG_FILE", "NPM_CONFIG_USERCONFIG"):
        monkeypatch.delenv(variable, raising=False)
    write(inside.home / name, content)
    copy = registries.copies(tokens=False)[name]
    assert "SECRET" not in copy
    assert "kept" in copy


def test_toml_survives_being_written_again():
    table = tomllib.loads(
        'a = [1, 2.5, true, {b = "\\"\\n\\u007f"}]\nd = 2020-01-01\n["x.y".z]\n[[l]]\nk = 1'
    )
    assert tomllib.loads(formats.to_toml(table)) == table


def test_rustups_cargo_finds_its_toolchain(world, alone):
    """The stand-in looks where rustup does."""
    script(world.home / ".cargo/bin/cargo", 'cat "${RUSTUP_HOME:-$HOME/.rustup}/settings.toml"')
    (world.home / ".cargo/registry").mkdir()
    write(world.home / ".rustup/settings.toml", "stable")
    world.env["PATH"] = f"{world.home}/.cargo/bin:{world.env['PATH']}"
    assert alone("claude", "cargo").stdout == "stable"
