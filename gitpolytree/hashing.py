"""Short, stable names for longer content."""

import hashlib
import os


def digest(*parts: str | bytes) -> str:
    return hashlib.sha256(b"\0".join(os.fsencode(part) for part in parts)).hexdigest()
