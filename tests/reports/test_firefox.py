"""Every page in Firefox. Playwright drives only its own build, so this speaks Marionette."""

import json
import socket
import subprocess
import time

import pytest

from tests.reports import samples
from tests.reports.browsing import DRAW_ALL, EMPTY_CHARTS, program

pytestmark = pytest.mark.browser

PATIENCE = 120  # seconds


def _port(profile):
    """The one that this Firefox chose, and wrote into its profile."""
    file, deadline = profile / "MarionetteActivePort", time.monotonic() + PATIENCE
    while not (file.exists() and file.read_text()):
        assert time.monotonic() < deadline, "Firefox did not start"
        time.sleep(0.1)
    return int(file.read_text())


def _reply(stream):
    """A message is its length, a colon, and JSON."""
    length = b""
    while (byte := stream.read(1)).isdigit():
        length += byte
    return json.loads(stream.read(int(length)))


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    profile = tmp_path_factory.mktemp("firefox")
    (profile / "user.js").write_text('user_pref("marionette.port", 0);')
    flags = ["--headless", "--marionette", "--offline", "--no-remote", "--profile", profile]
    process = subprocess.Popen([program("firefox-esr"), *flags])
    try:
        with (
            socket.create_connection(("127.0.0.1", _port(profile)), PATIENCE) as line,
            line.makefile("rb") as stream,
        ):

            def ask(command, **arguments):
                message = json.dumps([0, 1, f"WebDriver:{command}", arguments]).encode()
                line.sendall(b"%d:%b" % (len(message), message))
                *_, error, result = _reply(stream)
                assert error is None, error
                return result

            _reply(stream)  # its greeting
            ask("NewSession")
            yield ask
    finally:
        process.terminate()
        process.wait()


@pytest.mark.parametrize("name", samples.PAGES)
def test_every_page_draws(firefox, tmp_path, name):
    page = samples.page(name).save(tmp_path / "page.html")
    firefox("Navigate", url=(tmp_path / "page.html").as_uri())
    count = "document.querySelectorAll('.js-plotly-plot').length"
    script = f"{DRAW_ALL}; return [{count}, {EMPTY_CHARTS}]"
    assert firefox("ExecuteScript", script=script)["value"] == [len(page.figures), []]
