import contextlib
import os
import shutil
import signal
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.web import samples

QUIET = [
    "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
    "--disable-component-update", "--disable-sync",
]  # fmt: skip


@dataclass
class Server:
    address: str
    process: subprocess.Popen
    temporary: Path

    def uploads(self):
        return list(self.temporary.glob("logloss-uploads-*/*"))

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        return self.process.communicate(timeout=30)


@pytest.fixture(scope="session")
def serving(tmp_path_factory):
    """Runs `logloss serve` with a temporary folder of its own."""

    @contextlib.contextmanager
    def start(*arguments, config=None):
        folder = tmp_path_factory.mktemp("server")
        if config:
            (folder / "logloss.toml").write_text(config)
        command = [sys.executable, "-m", "logloss", "serve", "--port", "0", *map(str, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, cwd=folder, env=os.environ | {"TMPDIR": str(folder)}, **pipes) as process:
            try:
                line = process.stdout.readline()
                assert line, process.stderr.read()
                yield Server(line.split()[-1], process, folder)
            finally:
                process.terminate()
                process.wait(30)

    return start


@pytest.fixture(scope="session")
def payments_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("private-folder") / "payments.csv"
    samples.payments().to_csv(path, index=False)
    return path


@pytest.fixture(scope="session")
def server(serving, payments_file):
    with serving(payments_file) as running:
        yield running


@pytest.fixture(scope="session")
def plain_server(serving):
    with serving() as running:
        yield running


@pytest.fixture(scope="module")
def browser():
    """Not for the whole session, since Playwright keeps an event loop running in this thread."""
    api = pytest.importorskip("playwright.sync_api", reason="needs the playwright package")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    api.expect.set_options(timeout=30_000)
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def page(browser):
    """Fails the test on a console error, a dialog, or a request to anywhere but this machine."""
    context, faults = browser.new_context(), []
    page = context.new_page()
    page.set_default_timeout(45_000)
    ours = ("http://127.0.0.", "file:", "blob:", "data:")
    page.on("console", lambda message: message.type in ("error", "warning") and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: request.url.startswith(ours) or faults.append(request.url))
    yield page
    context.close()
    assert faults == []


@pytest.fixture
def showing(page, serving):
    """As `serving`, but the page leaves first, so that a late request of its own meets no stopped server."""

    @contextlib.contextmanager
    def start(*arguments):
        with serving(*arguments) as server:
            yield server
            page.goto("about:blank")

    return start
