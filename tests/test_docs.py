"""The manual stays true: its Python runs, and its commands exist."""

import re
import shlex
from pathlib import Path

import pytest
import typer

import lagwise as lw
from lagwise.cli.app import app
from tests.markets import write_prices

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
COMMANDS = typer.main.get_command(app).commands


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_python_blocks_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_prices(tmp_path / "prices.csv", assets=40, bars=800)
    namespace = {"__name__": "__main__"}
    for block in blocks(page, "python"):
        exec(compile(block, page.name, "exec"), namespace)


def commands(text):
    """The arguments of each `lagwise` command in the text's code blocks."""
    code = "".join(re.findall(r"```.*?```", text.replace("\\\n", " "), re.S))
    lines = re.findall(r"^(?:\$ )?lagwise (.*)", code, re.M)
    return [shlex.split(line, comments=True) for line in lines]


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_commands_and_their_flags_exist(page):
    for name, *words in commands(page.read_text("utf-8")):
        known = {flag for p in COMMANDS[name].params for flag in (*p.opts, *p.secondary_opts)}
        assert {word for word in words if word.startswith("--")} <= known | {"--help"}, words


@pytest.mark.parametrize("name", ["minute-bars.md", "from-ticks.md"])
def test_a_tutorial_leads_to_a_verdict_a_capacity_and_orders(name, command):
    page = ROOT / "docs" / name
    text = page.read_text("utf-8")
    exec(blocks(page, "python")[0], {})
    for file, content in re.findall(r"as `([\w.]+)`:\n\n```\w+\n(.*?)```", text, re.S):
        Path(file).write_text(content)
    printed = ""
    for words in commands(text):
        done = command(*words)
        assert done.returncode == 0, done.stderr
        printed += done.stdout
    for promised in ("A real lead:", "Profitable after costs", "Capacity", "shares"):
        assert promised in printed


def test_links_from_outside_the_site_lead_to_files():
    for name in ("README.md", "CHANGELOG.md", "CONTRIBUTING.md"):
        for target in re.findall(r"\]\(([^)#]+)", (ROOT / name).read_text("utf-8")):
            assert (ROOT / target).exists(), target


def test_every_public_name_loads_and_is_in_the_reference():
    reference = (ROOT / "docs" / "api.md").read_text("utf-8")
    for name in lw.__all__:
        assert getattr(lw, name) is not None
        assert f"::: lagwise.{name}\n" in reference, name
