import os
import shutil
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support import PATIENCE_S
from tests.trainer.report.pages import Page

CHROMIUM_FLAGS = """
    --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --enable-logging=stderr
""".split()


@pytest.fixture
def browse(tmp_path):
    """Opens a file of tmp_path in Chromium, and checks that it asked for nothing else."""
    chromium = shutil.which("chromium")
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    asked = []
    if not chromium:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("chromium is not on PATH")

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            asked.append(self.path)

    def browse(name, page=Page):
        command = [
            chromium,
            *CHROMIUM_FLAGS,
            *(["--no-sandbox"] if is_root else []),
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
            f"--user-data-dir={tmp_path / 'profile'}",
            f"--print-to-pdf={tmp_path / 'printed.pdf'}",
            "--dump-dom",
            f"http://127.0.0.1:{server.server_port}/{name}",
        ]
        done = subprocess.run(
            command, capture_output=True, encoding="utf-8", timeout=2 * PATIENCE_S, check=True
        )
        assert set(asked) - {"/favicon.ico"} == {f"/{name}"}
        assert ":CONSOLE" not in done.stderr  # where a blocked request or a malformed chart would show
        return page(done.stdout)

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield browse
        server.shutdown()
