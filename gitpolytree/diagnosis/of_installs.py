"""What the store of reusable installs holds."""

from gitpolytree import files, text
from gitpolytree.diagnosis.finding import Finding, Findings, Level
from gitpolytree.provision.reuse.store import MOST_BYTES, InstallStore
from gitpolytree.sets.context import Context


def stored_installs(ctx: Context, *, fix: bool) -> Findings:
    store = InstallStore(ctx.store.root)
    if fix:
        store.trim()
    entries = store.entries()
    if not entries:
        return
    repos = text.listing(sorted({entry.repo for entry in entries}))
    size = text.size(sum(entry.size_on_disk for entry in entries))
    message = (
        f"{len(entries)} kept for reuse ({repos}), {size} of at most {text.size(MOST_BYTES)}, "
        f"in {files.shorten(store.folder)}, which is safe to delete"
    )
    yield Finding(Level.OK, "installs", message)
