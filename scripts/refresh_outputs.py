"""Run the Python of pages of the manual, and rewrite the output shown under each example.

    python -m scripts.refresh_outputs docs/judging.md docs/ticks.md

An example's output is the `text` block that comes straight after its `python` block.
"""

import contextlib
import io
import re
import sys
import tempfile
import textwrap
from pathlib import Path

from tests.markets import write_prices

EXAMPLE = re.compile(r"^(```python\n(.*?)^```\n)(\n```text\n.*?^```\n)?", re.M | re.S)
WIDTH = 90  # wider lines scroll in the built site


def refreshed(text):
    namespace = {"__name__": "__main__"}

    def run(found):
        example, code, shown = found.groups()
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(code, namespace)
        lines = [textwrap.fill(line, WIDTH) for line in printed.getvalue().splitlines()]
        return example + ("\n```text\n" + "\n".join(lines) + "\n```\n" if shown else "")

    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        write_prices(Path("prices.csv"), assets=40, bars=800)
        return EXAMPLE.sub(run, text)


if __name__ == "__main__":
    for page in map(Path, sys.argv[1:]):
        page.write_text(refreshed(page.read_text("utf-8")), "utf-8")
