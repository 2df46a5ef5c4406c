import functools
import http.server
import os
import tempfile
import threading
from fnmatch import fnmatchcase
from typing import NamedTuple

import hypothesis
import pytest

# Their tables have the user's columns, so they take `remember` before it is patched.
import rparity.analyses.classifiers.split
import rparity.analyses.propensity
import rparity.many
import rparity.models.escalc
import rparity.models.sem.fit
import rparity.parity.record.own_code  # noqa: F401
from rparity.base.glossary import glossary
from rparity.results import result as results

if folder := os.environ.get("RPARITY_DATA"):
    os.environ["RPARITY_DATA"] = os.path.realpath(folder)  # Some tests change directory.

# No test sees the packages that the user has added, or leaves any among them.
added_packages = tempfile.TemporaryDirectory(prefix="rparity-tests-")
os.environ["RPARITY_PACKAGES"] = added_packages.name

hypothesis.settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=60, database=None
)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def every_column_is_in_the_glossary(monkeypatch):
    """Holds every table that any test makes to the glossary, and its limits to a stated level."""
    remember = results.remember

    def checking(frame, computation):
        if not callable(computation) and computation.script.is_users_code:
            return remember(frame, computation)
        is_square = frame.columns.tolist() == frame.index.tolist()
        unlisted = set() if is_square else set(frame.columns) - glossary().keys()
        assert not [c for c in unlisted if not any(fnmatchcase(c, key) for key in glossary())]
        assert "conf_low" not in frame or "level" in frame.attrs
        return remember(frame, computation)

    monkeypatch.setattr(results, "remember", checking)


class Finished(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Runs the `rparity` command in this process."""
    from rparity.cli import main

    def run(*arguments):
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        return Finished(ended.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def served(tmp_path):
    """A folder, and its address on a web server of this test's own."""
    folder = tmp_path / "served"
    folder.mkdir()
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield folder, f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
