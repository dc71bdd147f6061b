from support.world import script, until, write


def test_run_shows_each_line_while_the_program_runs(world, folder):
    gate = world.base / "gate"
    line = f'echo "$0"; until [ -e {gate} ]; do sleep 0.02; done'
    with world.start("git-poly", "run", "sh", "-c", line, "$(text)", cwd=folder) as child:
        lines = {child.stdout.readline(), child.stdout.readline()}
        write(gate)
    assert lines == {"api | $(text)\n", "web | $(text)\n"}


def test_failures_are_named_last(world, folder):
    line = "[ $POLY_REPO = web ] || { printf late >&2; exit 3; }"
    result = world.poly("run", "--", "sh", "-c", line, cwd=folder, code=1)
    assert result.stdout == "api | late\n"
    assert result.stderr == "error: failed in api (exit code 3)\n"


def test_the_programs_end_when_nobody_reads_their_output(world, folder):
    line = "while echo $$; do sleep 0.02; done"
    with world.start("git-poly", "run", "-r", "api", "sh", "-c", line, cwd=folder) as child:
        pid = child.stdout.readline().strip()
        child.stdout.close()
    until(lambda: world.run("ps", "-p", pid, code=None).returncode)


def test_a_members_own_tools_are_on_the_path(world, folder):
    script(folder / "api/.venv/bin/check", "echo python")
    script(folder / "web/node_modules/.bin/check", "echo node")
    lines = world.poly("run", "check", cwd=folder).stdout.splitlines()
    assert sorted(lines) == ["api | python", "web | node"]


def test_a_branch_that_was_not_set_up_cannot_supply_the_program(world):
    world.repo("api")
    world.upstream("api", {"package.json": "{}"}, "theirs")
    member = world.new("theirs", "--existing") / "api"
    script(member / "node_modules/.bin/cat", "echo theirs")
    assert world.poly("run", "cat", "README", cwd=member).stdout == "api\n"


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
    assert result.stdout == "web\n"


def test_run_does_not_run_in_a_reference(world, agent_set):
    assert "read-only" in world.poly("run", "-r", "docs", "true", cwd=agent_set, code=2).stderr


def test_the_json_has_each_members_output(world, folder):
    assert world.repos_in("run", "cat", "README", cwd=folder)["web"]["output"] == "web\n"


def test_the_command_is_not_marked_as_a_hook(world, folder):
    assert "POLY_IN_HOOK" not in world.poly("run", "env", cwd=folder).stdout
