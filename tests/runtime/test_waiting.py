"""A long call says what it is doing."""

import io
import re
import sys

import pytest
from support import data

import rparity as rp
from rparity.base import progress
from rparity.base.checks import checked
from rparity.runtime.jobs import run


class Terminal(io.StringIO):
    def isatty(self):
        return True


class Notebook(io.StringIO):
    __module__ = "ipykernel.iostream"


def lines_shown(monkeypatch, name, stream, work, after=0.2):
    monkeypatch.setattr(progress, "AFTER_SECONDS", after)
    monkeypatch.setattr(sys, name, stream)
    work()
    return [line.rstrip() for line in stream.getvalue().split("\r") if line]


@pytest.mark.parametrize(("name", "kind"), [("stderr", Terminal), ("stdout", Notebook)])
def test_work_that_cannot_be_counted_shows_its_name_and_time(name, kind, monkeypatch):
    shown = lines_shown(monkeypatch, name, kind(), lambda: rp.evaluate_r("Sys.sleep(1.5); cars"))
    assert "rparity: evaluate_r 0:01" in shown
    assert shown[-1] == ""


def test_work_that_can_be_counted_has_a_bar(monkeypatch):
    query = 'repeated(1:4, function(i) { Sys.sleep(0.6); i }, "Bootstrap")[1]'
    shown = lines_shown(monkeypatch, "stderr", Terminal(), lambda: run(None, query))
    assert re.search(r"rparity: Bootstrap \[#{10}-{10}\] 2 of 4 0:\d\d", "\n".join(shown))


def test_quick_work_and_a_log_get_nothing(monkeypatch):
    cars = data("mtcars")
    assert lines_shown(monkeypatch, "stderr", Terminal(), lambda: rp.lm("mpg ~ wt", cars), 60) == []
    assert (
        lines_shown(monkeypatch, "stderr", io.StringIO(), lambda: run(None, "Sys.sleep(1)")) == []
    )


@pytest.mark.parametrize("fast", [False, True])
def test_a_slow_fit_mentions_the_quicker_route(fast, monkeypatch):
    @checked
    def polr(*, fast: bool = False) -> None:
        run(None, "Sys.sleep(0.8)")

    shown = lines_shown(monkeypatch, "stderr", Terminal(), lambda: polr(fast=fast))
    assert shown[0].startswith("rparity: polr (fast=True is quicker) 0:0") != fast
