"""The files that we put in a set's own folder."""

import json
import os
from typing import Any

from gitpolytree import files
from gitpolytree.agents.brief import is_brief
from gitpolytree.model import Record


def _read_workspace(path: str) -> dict[str, Any] | None:
    try:
        data = json.loads(files.read_bytes(path) or b'{"folders": []}')
        return data if all(isinstance(folder, dict) for folder in data["folders"]) else None
    except (ValueError, TypeError, KeyError):
        return None


def write_workspace(record: Record, removed: tuple[str, ...] = ()) -> None:
    """List the members for an editor. The user's settings and other folders stay."""
    path = os.path.join(record.path, f"{record.folder}.code-workspace")
    if record.discovered or (data := _read_workspace(path)) is None:
        return
    listed = {folder.get("path"): folder for folder in data["folders"]}
    folders = {member.name: {"path": member.name} for member in record.members} | listed
    if (wanted := [f for name, f in folders.items() if name not in removed]) != data["folders"]:
        files.write(
            path,
            json.dumps(data | {"folders": wanted}, indent=2) + "\n",
            drafts=record.generated_dir,
        )


def is_ours(folder: str, path: str) -> bool:
    """Whether a file in a set's folder holds nothing but what we would write again."""
    full = os.path.join(folder, path)
    if path.endswith(".code-workspace") and (data := _read_workspace(full)):
        plain = all(set(f) == {"path"} and "/" not in str(f["path"]) for f in data["folders"])
        return plain and set(data) == {"folders"}
    return path.startswith(".poly/") or (path.endswith(".md") and is_brief(full))
