"""A download never hangs, and is whole or absent."""

import hashlib
import http.server
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from rparity.base import downloads
from rparity.errors import SetupError
from rparity.runtime import conda, installer, lock

CONTENT = b"0123456789" * 10
SHA256 = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture
def server(monkeypatch):
    """Answers each request in the way that is next in `ways`."""
    monkeypatch.setattr(downloads, "STALL_SECONDS", 0.5)
    monkeypatch.setattr(downloads.time, "sleep", lambda _: None)
    ways, over = [], threading.Event()

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            way = ways.pop(0)
            self.send_response(way if isinstance(way, int) else 200)
            self.send_header("Content-Length", str(len(CONTENT)))
            self.end_headers()
            for at in range(0, 100 if way in ("whole", "slow") else 10, 10):
                self.wfile.write(CONTENT[at : at + 10])
                over.wait(0.1 * (way == "slow"))
            over.wait(5 * (way == "stalled"))

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, daemon=True).start()
        yield ways, f"http://me:secret@127.0.0.1:{running.server_port}/file"
        over.set()
        running.shutdown()


@pytest.mark.parametrize("answers", [["slow"], ["stalled", "whole"], [503, "cut", "whole"]])
def test_it_outlasts_a_slow_or_failing_server(answers, server, tmp_path):
    ways, address = server
    ways += answers
    downloads.download(address, tmp_path / "file", SHA256)
    assert ([path.read_bytes() for path in tmp_path.iterdir()], ways) == ([CONTENT], [])


@pytest.mark.parametrize(
    ("answers", "sha256", "cause"),
    [
        (["stalled"] * 3, SHA256, "failed 3 times: it stalled"),
        ([500] * 3, SHA256, "failed 3 times: 500"),
        ([404], SHA256, "is not there"),
        ([403], SHA256, "is forbidden"),
        (["whole"], "0" * 64, "lacks the pinned sha256"),
    ],
)
def test_a_failure_names_its_cause_and_leaves_nothing(answers, sha256, cause, server, tmp_path):
    ways, address = server
    ways += answers
    with pytest.raises(SetupError, match=cause) as raised:
        downloads.download(address, tmp_path / "file", sha256)
    assert "secret" not in str(raised.value)
    assert (list(tmp_path.iterdir()), ways) == ([], [])


@pytest.mark.parametrize("answers", [[403], [404], [451] * 3, [502] * 3])
def test_a_mirror_may_withhold_an_r_package_but_not_r(
    answers, server, tmp_path, monkeypatch, capsys
):
    ways, address = server
    monkeypatch.setenv("RPARITY_CHANNEL", address)
    monkeypatch.setattr(installer, "ThreadPoolExecutor", lambda _: ThreadPoolExecutor(1))
    package, r = (
        conda.locked_record(lock.Locked(name, "1", "0", "noarch", "conda", SHA256))
        for name in ("r-gglasso", "r-base")
    )
    ways += [*answers, "whole"]
    assert [got.name.normalized for got in installer.fetch([package, r], tmp_path)] == ["r-base"]
    assert "r-gglasso" in json.loads(capsys.readouterr().out.splitlines()[0])["lacking"]
    ways += answers
    (tmp_path / "empty").mkdir()  # A file that is there already is not fetched again.
    with pytest.raises(SetupError, match="r-base"):
        installer.fetch([r], tmp_path / "empty")


def test_it_trusts_the_certificates_that_ssl_cert_file_names(served, tmp_path, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "own.pem"))
    with pytest.raises(OSError, match="own.pem"):
        downloads.download(served[1].replace("http:", "https:"), tmp_path / "file", SHA256)
