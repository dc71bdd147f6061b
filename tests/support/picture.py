"""Makes the README's picture from a real run."""

import io
import tempfile

from rich.console import Console
from rich.text import Text

from support.screen import Screen
from support.world import PROJECT, World, write

# Rich's own frame fetches a font; this one stands alone.
FRAME = """\
<svg viewBox="0 0 {width} {height}" xmlns="http://www.w3.org/2000/svg" xml:space="preserve">
<style>.{unique_id}-matrix {{ font-family: monospace; font-size: {char_height}px; }}
{styles}</style>
<defs>{lines}</defs>{chrome}
<g transform="translate({terminal_x}, {terminal_y})" class="{unique_id}-matrix">{matrix}</g>
</svg>
"""


def type_in(terminal, line):
    prompts = terminal.text().count("\n$")
    terminal.type(line)
    terminal.until(lambda: terminal.text().count("\n$") > prompts)


def main():
    with tempfile.TemporaryDirectory() as folder:
        world = World(folder)
        for name in ("api", "web", "docs"):
            write(world.repo(name, {"cart.py": "total = 0\n"}) / ".env")
        terminal = Screen(world, size=(80, 40))
        try:
            terminal.wait("$")
            type_in(terminal, "git poly new checkout -r api -r web --ref docs --no-launch")
            for name in ("api", "web"):
                write(world.root / "checkout" / name / "cart.py", "total = sum(prices)\n")
            type_in(terminal, 'git poly commit --set checkout -am "Add up the cart"')
            world.upstream("api", {"cart.py": "total = None\n"})
            write(world.root / "checkout/web/notes.md")
            type_in(terminal, "git poly status checkout --fetch")
            type_in(terminal, "git poly rm checkout")
            shown = terminal.text("-e").rstrip().removesuffix("$").rstrip()
        finally:
            terminal.close()
    console = Console(record=True, width=80, file=io.StringIO())
    console.print(Text.from_ansi(shown))
    write(
        PROJECT / ".github/session.svg",
        console.export_svg(title="", code_format=FRAME, unique_id="run"),
    )


if __name__ == "__main__":
    main()
