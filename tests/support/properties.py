"""What the seeded property tests share."""

import subprocess

from hypothesis import settings
from hypothesis import strategies as st

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=120)
words = st.text(st.sampled_from(" \t\n'\"`$\\{}#=;*-aé功"), max_size=12)


def sh(line):
    return subprocess.run(
        ["sh", "-c", line], capture_output=True, encoding="utf-8", check=True
    ).stdout
