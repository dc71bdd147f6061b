"""Makes the README's picture from a real run. The agent and the forge are stand-ins."""

import io
import tempfile
from contextlib import ExitStack, closing

from rich.console import Console
from rich.text import Text

from support import shop
from support.forge import Forge
from support.screen import Screen
from support.world import PROJECT, World, script, write

# Rich's own frame fetches a font; this one stands alone.
FRAME = """\
<svg viewBox="0 0 {width} {height}" xmlns="http://www.w3.org/2000/svg" xml:space="preserve">
<style>.{unique_id}-matrix {{ font-family: monospace; font-size: {char_height}px; }}
{styles}</style>
<defs>{lines}</defs>{chrome}
<g transform="translate({terminal_x}, {terminal_y})" class="{unique_id}-matrix">{matrix}</g>
</svg>
"""
AGENT = """\
if [ -e cart.js ]; then rm cart.js ../pricing/index.js; exit; fi
echo 'exports.discount = 0.1' > ../pricing/index.js
echo 'require("pricing").discount' > cart.js
"""


def type_in(terminal, line):
    prompts = terminal.text().count("\n$")
    terminal.type(line)
    terminal.until(lambda: terminal.text().count("\n$") > prompts)


def session(world, terminal):
    def enter(line):
        type_in(terminal, line)

    terminal.wait("$")
    enter("git poly new discounts -r shop -r pricing --no-launch")
    enter("cd ~/polytree/discounts/shop")
    enter('git poly link -q --headless --prompt "Add a 10% discount"')
    enter("git poly list")
    enter('git poly commit -A -m "Add a discount"')
    enter('git poly link -q --headless --prompt "Tidy up"')
    enter("git poly undo")
    enter("git poly push --pr")
    return terminal.text("-e").rstrip().removesuffix("$").rstrip()


def main():
    with tempfile.TemporaryDirectory() as folder, ExitStack() as opened:
        world = World(folder)
        forge = opened.enter_context(closing(Forge(world, "github")))
        opened.enter_context(closing(shop.make_repos(world, forge)))
        write(world.code / "shop/.env")
        script(world.bin / "claude", AGENT)
        shown = session(world, opened.enter_context(closing(Screen(world, size=(90, 60)))))
    console = Console(record=True, width=90, file=io.StringIO())
    console.print(Text.from_ansi(shown))
    write(
        PROJECT / ".github/session.svg",
        console.export_svg(title="", code_format=FRAME, unique_id="run"),
    )


if __name__ == "__main__":
    main()
