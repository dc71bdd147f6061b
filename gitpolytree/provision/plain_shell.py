"""Telling whether shell code is so plain that its text shows every file that it can use.

This is no parser. Whatever it does not understand counts as not plain.
"""

import os
import re
from collections.abc import Collection

from gitpolytree import files

# These run no other program, and use only the files that they are given.
_SIMPLE = r"""
    : | \[ | true | false | test | echo | printf | exit | set | export | cd | pwd | command\ -v
  | cat | cp | mv | ln | rm | mkdir | touch | chmod | ls | tee | date | sleep | seq
  | git\ (lfs|config|rev-parse)
"""
# What these use is in the project's manifests.
_PACKAGE_MANAGERS = r"""
    (npm|pnpm|yarn|bun)\ (ci|install|i) | yarn(\ -\S+)*$ | corepack\ enable
  | uv\ (sync|venv) | poetry\ install | python3?\ -m\ venv
  | (uv\ |python3?\ -m\ )?pip3?\ install
    (?! .*\ (--requirement|--constraint|-c|-r(?!\ requirements\.txt)) )
  | cargo\ fetch | go\ mod\ download | bundle\ install
"""
_HELPERS = r"(npx\ )?(husky|lefthook\ install|simple-git-hooks|patch-package|only-allow|is-ci)"
_PLAIN_COMMAND = re.compile(rf"({_SIMPLE}|{_PACKAGE_MANAGERS}|{_HELPERS})(?=\ |$)", re.X)
_IN_A_VIRTUALENV = re.compile(r".*venv/bin/")

_ARITHMETIC = re.compile(r"\$\(\([\w\s$+*/-]*\)\)")
_SUBSTITUTION = re.compile(r"""\$\(([^()'"`\\#]*)\)|`([^()'"`\\#]*)`""")
_NOT_UNDERSTOOD = re.compile(r"\$\(|`|<<")
_COMMENT_OR_TEXT = re.compile(r"""(?<!\S)#[^\n]*|\\.|'[^']*'|"(?:[^"\\]|\\.)*\"""", re.S)
_REDIRECTION = re.compile(r"\d?[<>]+&?[ \t]*[^\s;&|()]*")
_END_OF_COMMAND = re.compile(r"[;&|\n()]")
_BEFORE_THE_PROGRAM = re.compile(r"if|then|elif|else|fi|while|until|do|done|[!{}]|\w+=.*")
_RUNS_A_SCRIPT = ("sh", "bash", ".", "source")
_SHELL_SCRIPT = re.compile(r"#!\S*(/|/env +)(ba)?sh\b")
_MOST_SCRIPTS_DEEP = 3


def names_the_set(code: str, siblings: Collection[str]) -> bool:
    """Whether it has a path that may lead to one of these members."""
    ways_up = r"(?<![\w.])\.\.(?![\w.])|POLY_SET(_DIR|\}?\"?/)|\$\{\w+[%/]"
    code = f"{code}\n{os.path.expandvars(code)}"  # a variable of the user's may hold the path
    if re.search(ways_up, code):
        return True
    return any(re.search(rf"/{re.escape(name)}(?![\w.-])", code) for name in siblings)


def stays_in_its_folder(code: str, folder: str, siblings: Collection[str], depth: int = 0) -> bool:
    """Whether code that runs in the folder is plain, and leaves these members alone."""
    commands = _commands(code)
    if commands is None or names_the_set(code, siblings) or depth > _MOST_SCRIPTS_DEEP:
        return False
    changes_folder = any(words[0] == "cd" for words in commands)
    for program, *arguments in commands:
        if _PLAIN_COMMAND.match(" ".join([_IN_A_VIRTUALENV.sub("", program), *arguments])):
            continue
        script = None if changes_folder else _script_that_runs(program, arguments, folder)
        if not script or not stays_in_its_folder(script, folder, siblings, depth + 1):
            return False
    return True


def is_shell_script(code: str) -> bool:
    return not code.startswith("#!") or bool(_SHELL_SCRIPT.match(code))


def _commands(code: str) -> list[list[str]] | None:
    """The words of each command, from its program on. Quoted text becomes a placeholder."""
    substituted: list[str] = []

    def take_out(found: re.Match[str]) -> str:
        substituted.append(found[1] or found[2] or "")
        return "_"

    def placeholder(found: re.Match[str]) -> str:
        return "" if found[0].startswith(("#", "\\\n")) else "_"

    code = _SUBSTITUTION.sub(take_out, _ARITHMETIC.sub("_", code))
    if _NOT_UNDERSTOOD.search(code):
        return None
    bare = _REDIRECTION.sub(" ", "\n".join([_COMMENT_OR_TEXT.sub(placeholder, code), *substituted]))
    commands = []
    for piece in _END_OF_COMMAND.split(bare):
        words = piece.split()
        while words and _BEFORE_THE_PROGRAM.fullmatch(words[0]):
            words.pop(0)
        if words and words[0] != "for":
            commands.append(words)
    return commands


def _script_that_runs(program: str, arguments: list[str], folder: str) -> str | None:
    """The code of the shell script that the command runs, if that is what it does."""
    if program in _RUNS_A_SCRIPT and arguments:
        path = arguments[0]
    elif "/" in program:
        path = program
    else:
        return None
    full = os.path.join(folder, os.path.expanduser(path))
    code = files.read_plain_file(full) if os.access(full, os.R_OK) else ""
    return code if is_shell_script(code) and "\0" not in code else None
