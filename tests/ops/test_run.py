from support.world import script


def test_run_keeps_each_repos_output_together_and_names_failures_last(world, folder):
    gate = world.base / "gate"
    line = (
        f'echo "$POLY_REPO $0"; if [ $POLY_REPO = api ]; then until [ -e {gate} ]; '
        f"do sleep 0.02; done; printf late >&2; exit 3; fi; touch {gate}"
    )
    result = world.poly("run", "--", "sh", "-c", line, "$(text)", cwd=folder, code=1)
    assert result.stdout == "== api\napi $(text)\nlate\n== web\nweb $(text)\n"
    assert result.stderr == "error: failed in api (exit code 3)\n"


def test_a_program_that_one_repo_lacks_still_runs_in_the_others(world, folder):
    script(folder / "web/check", "echo checked")
    result = world.poly("run", "./check", cwd=folder, code=1)
    assert "checked" in result.stdout
    assert "api (exit code 127)" in result.stderr


def test_a_shell_line_gets_a_hint_to_use_sh(world, folder):
    assert "sh -c" in world.poly("run", "ls | wc", cwd=folder, code=3).stderr


def test_run_one_at_a_time_has_the_terminal(world, folder, screen):
    assert screen().run("git poly run --set f -j1 tty").count("/dev/") == 2


def test_run_can_be_limited_to_some_members(world, folder):
    result = world.poly("run", "-r", "web", "--", "cat", "README", cwd=folder)
    assert result.stdout == "== web\nweb\n"


def test_run_does_not_run_in_a_reference(world, agent_set):
    assert "read-only" in world.poly("run", "-r", "docs", "true", cwd=agent_set, code=2).stderr


def test_the_json_has_each_members_output(world, folder):
    assert world.repos_in("run", "cat", "README", cwd=folder)["web"]["output"] == "web\n"


def test_the_command_is_not_marked_as_a_hook(world, folder):
    assert "POLY_IN_HOOK" not in world.poly("run", "env", cwd=folder).stdout
