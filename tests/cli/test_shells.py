"""Completion and the `poly` function, typed into the real shells."""

import pytest

from support.world import PROJECT, linux_only, need, write

DATA = "~/.local/share"
ZSH = "PS1='$ '; unsetopt beep\n{}\nautoload -Uz compinit; compinit -u -D\n"
SHELLS = {
    "bash": (
        "bash --noprofile",
        ".bashrc",
        "PS1='$ '; source /usr/share/bash-completion/bash_completion\n",
    ),
    "zsh": ("zsh -d", ".zshrc", ZSH.format(f"fpath=({DATA}/zsh/site-functions $fpath)")),
    "git's zsh": (
        "zsh -d",
        ".zshrc",
        ZSH.format(
            "fpath=(~/wrapper $fpath); zstyle ':completion:*:*:git:*' script "
            "~/wrapper/git-completion.bash"
        )
        + f"source {DATA}/bash-completion/completions/git-poly\n",
    ),
    "fish": (
        "fish",
        ".config/fish/config.fish",
        "set fish_greeting; set fish_autosuggestion_enabled 0; function fish_prompt; "
        "echo -n '$ '; end\n",
    ),
}
CASES = {
    "git poly rest": "git poly restore",
    "git poly new x --no-la": "git poly new x --no-launch",
    "git poly rm feat/l": "git poly rm feat/login",
    "git poly new x -r ba": "git poly new x -r backend",
    "git poly new x -r @fr": "git poly new x -r @front",
    "git poly new x --base rele": "git poly new x --base release",
    "git poly link --agent=cl": "git poly link --agent=claude",
    "git poly link --terminal wez": "git poly link --terminal wezterm",
    "git poly restore go": "git poly restore gone-set",
}


def git_wrapper(world):
    """Git's own zsh completion, which tests/install takes from Debian's source of git."""
    for name, ours in (("zsh", "_git"), ("bash", "git-completion.bash")):
        source = PROJECT / ".cache/git-completion" / f"git-completion.{name}"
        write(world.home / "wrapper" / ours, source.read_text())


def open_shell(world, screen, name, more=""):
    command, rc, content = SHELLS[name]
    need(command.split()[0])
    if name == "git's zsh":
        git_wrapper(world)
    # Or fish would spend its first start on reading every man page.
    (world.home / ".local/share/fish/generated_completions").mkdir(parents=True)
    write(world.home / rc, content + more)
    terminal = screen(command)
    terminal.wait("$")
    return terminal


def complete(terminal, typed, expected):
    terminal.type(typed, enter=False)
    terminal.keys("Tab")
    shown = terminal.wait(expected, 10)
    terminal.keys("C-e", "C-u", "C-l")
    terminal.until(lambda: terminal.text().strip() == "$")
    return shown


@linux_only
@pytest.mark.parametrize("name", SHELLS)
def test_tab_completes_commands_options_and_names(world, screen, name):
    world.git(world.repo("backend"), "branch", "release")
    world.config("poly.group.front.repo", "backend")
    world.new("feat/login")
    world.new("gone-set")
    world.poly("rm", "gone-set", "-y")
    world.poly("setup")
    terminal = open_shell(world, screen, name)
    for typed, expected in CASES.items():
        assert complete(terminal, typed, expected).strip() == f"$ {expected}"
    if name in ("zsh", "fish"):
        complete(terminal, "git poly r", "Move sets to the trash")


def candidates(world, line):
    """What the completion files are told for a line. Nothing else may be printed."""
    env = {
        "_ARGCOMPLETE": "1",
        "_ARGCOMPLETE_IFS": "\n",
        "COMP_LINE": line,
        "COMP_POINT": str(len(line)),
        "_ARGCOMPLETE_STDOUT_FILENAME": str(world.base / "out"),
    }
    result = world.run("git-poly", env=env)
    assert result.stdout == ""
    assert result.stderr == ""
    return (world.base / "out").read_text().split()


def test_completion_prints_no_errors(world):
    world.config("poly.sandbx", "broken")
    assert candidates(world, "git-poly rm ") == []


@pytest.mark.parametrize("naming", ["f", "--set f"])
def test_members_are_completed_from_the_named_set(world, naming):
    world.pair()
    world.new("f", "-r", "web")
    assert candidates(world, f"git-poly paths {naming} -r ") == ["web"]


def test_checkpoints_are_completed(world, folder):
    world.upstream("api", {"x": "1"})
    world.poly("sync", "f")
    checkpoints = world.json("undo", "f", "--list")["sets"][0]["checkpoints"]
    assert candidates(world, "git-poly undo f --to ") == [str(each["id"]) for each in checkpoints]


@linux_only
@pytest.mark.parametrize("name", ["bash", "zsh", "fish"])
def test_the_poly_function_moves_the_shell(world, screen, name):
    api, _ = world.pair()
    world.recorder("claude")
    world.poly("setup")
    load = (
        "git poly setup --shell fish | source"
        if name == "fish"
        else f'eval "$(git poly setup --shell {name})"'
    )
    terminal = open_shell(world, screen, name, load)
    assert f"\n{world.root}/feature/api\n" in terminal.run("poly new feature; pwd")
    assert f"{world.root}/feature/web\n" in terminal.run("cd; poly cd feat web; pwd")
    complete(terminal, "poly cd fea", "poly cd feature")
    assert f"\n{api}\n" in terminal.run("poly cd feature; poly rm -y; pwd")
