import subprocess

from hypothesis import given
from hypothesis import strategies as st

from gitpolytree.provision import plain_shell

from support.properties import seeded

PIECES = [
    *("echo ", "true", "other", "other", "A=1 ", "if true; then ", "; fi", "for x in a; do "),
    *("; done", ";", "; ", " && ", " | ", "\n", " ", "(", ")", "{ ", "; }", "! ", " >/dev/null"),
    *(" 2>&1", "'", '"', "\\", "\\\n", "$(", "`", " #", "#", "$((1))", "<<E\n", "\nE\n"),
]


@seeded
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=10))
def test_code_that_counts_as_plain_runs_no_other_program(pieces):
    code = "".join(["echo ", *pieces])
    if plain_shell.stays_in_its_folder(code, "/nowhere", []):
        program = f"exec 9>&1; other() {{ echo RAN >&9; }}\n{code}"
        ran = subprocess.run(["sh", "-c", program], capture_output=True, stdin=subprocess.DEVNULL)
        assert b"RAN" not in ran.stdout
