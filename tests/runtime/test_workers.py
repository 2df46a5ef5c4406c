"""R cannot hurt its caller."""

import multiprocessing
import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest
from support import cell, data, printed, python, start_python

import rparity as rp
from rparity.runtime.jobs import run
from rparity.runtime.locate import private_runtime
from rparity.runtime.pool import POOL
from rparity.script.script import Script

# Many seconds inside one call of native code, which R's own interrupts and time limits miss.
NATIVE_HANG = "x <- matrix(runif(64e6), 8000); nrow(x %*% x)"
with_signals = pytest.mark.skipif(os.name == "nt", reason="Windows has no signals and no fork.")

SLOPE = printed("-5.344472")


def slope(fit):
    return cell(fit.coefficients(), "wt")


@pytest.fixture
def fit():
    fitted = rp.lm("mpg ~ wt", data("mtcars"))
    fitted.coefficients()  # The first table comes with the fit, and any other from R.
    return fitted


def wait_until(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_after_a_worker_is_killed_the_next_call_replays(fit):
    folder = Path(run(None, "tempdir()").value[0])
    for pid in POOL.pids():
        psutil.Process(pid).kill()
    assert slope(fit) == SLOPE
    POOL.close()
    assert not folder.exists()


@with_signals
def test_a_job_whose_worker_dies_once_is_run_again(tmp_path):
    die_once = f"""
        if (!file.exists("{tmp_path}/died") && file.create("{tmp_path}/died")) {{
          tools::pskill(Sys.getpid(), tools::SIGKILL)
        }}
        42"""
    assert run(None, die_once).value[0] == 42


@pytest.mark.parametrize("crash", ["tools::pskill(Sys.getpid(), 11)", "quit('no', 7)"])
@with_signals
def test_a_crash_is_an_error_and_the_next_call_works(fit, crash):
    with pytest.raises(rp.WorkerError, match=r"signal 11|exit status 7"):
        run(None, crash)
    assert slope(fit) == SLOPE


def test_a_time_limit_stops_native_code_within_a_second(fit):
    started = time.monotonic()
    with pytest.raises(rp.RTimeoutError, match="0.3 seconds"), rp.time_limit(0.3):
        run(None, NATIVE_HANG)
    assert time.monotonic() - started < 1.3
    assert slope(fit) == SLOPE


@with_signals
def test_ctrl_c_is_back_within_a_second(fit, request):
    # A shell starts background jobs with SIGINT ignored.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, previous))
    started = time.monotonic()
    threading.Timer(0.3, signal.pthread_kill, [threading.get_ident(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        run(None, NATIVE_HANG)
    assert time.monotonic() - started < 1.3
    assert slope(fit) == SLOPE


def test_eight_threads_get_their_own_answers(monkeypatch):
    cars = data("mtcars")

    def scaled_slope(factor):
        return slope(rp.lm("mpg ~ wt", cars.assign(mpg=cars["mpg"] * factor))) / factor

    POOL.close()
    monkeypatch.setenv("RPARITY_WORKERS", "3")
    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(scaled_slope, range(1, 201))) == [SLOPE] * 200
    assert 1 < len(POOL.pids()) <= 3
    POOL.close()


def _slope_and_workers(fit):
    return slope(fit), POOL.pids()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@with_signals
def test_a_forked_child_starts_its_own_worker_and_leaves_the_parents(fit):
    before = POOL.pids()
    with multiprocessing.get_context("fork").Pool(2) as children:
        answers = children.map(_slope_and_workers, [fit] * 4)
    assert [found for found, _ in answers] == [SLOPE] * 4
    theirs = {pid for _, pids in answers for pid in pids}
    assert theirs.isdisjoint(before)
    assert (slope(fit), POOL.pids()) == (SLOPE, before)
    wait_until(lambda: not any(map(is_running, theirs)))


@pytest.mark.parametrize("then", [f"run(None, {NATIVE_HANG!r})", "time.sleep(99)"])
def test_a_killed_parent_leaves_no_process_and_no_folder(tmp_path, then):
    code = f"""
        import time
        from rparity.runtime.jobs import run
        print(run(None, "Sys.getpid()").value[0], flush=True)
        {then}"""
    with start_python(code, TMPDIR=tmp_path) as parent:
        worker = int(parent.stdout.readline())
        assert list(tmp_path.iterdir())
        time.sleep(0.3)
        parent.kill()
    wait_until(lambda: not is_running(worker))
    assert not list(tmp_path.iterdir())


def test_a_hostile_r_set_up_and_locale_change_nothing(tmp_path):
    profile = tmp_path / ".Rprofile"
    profile.write_text('options(contrasts = c("contr.sum", "contr.poly")); quit(status = 9)\n')
    (tmp_path / ".Renviron").write_text("R_DEFAULT_PACKAGES=nothing\nLC_ALL=C\n")
    (tmp_path / "rpy2.py").write_text("raise SystemExit('the wrong rpy2')")
    (tmp_path / "tmp").mkdir()
    code = """
        import pandas as pd, rparity as rp
        frame = pd.DataFrame({"y": [1, 3, 2, 5], "\\u0432": ["apple", "apple", "Pear", "Pear"]})
        row = rp.lm("y ~ \\u0432", frame).coefficients().iloc[1]
        print(ascii(row["term"]), round(row["estimate"], 9))"""
    hostile = dict.fromkeys(["HOME", "R_HOME", "R_LIBS", "R_LIBS_USER", "R_SHARE_DIR"], tmp_path)
    hostile |= dict.fromkeys(["R_PROFILE", "R_PROFILE_USER"], profile)
    hostile |= {"LC_ALL": "C", "LANG": "xx_XX", "LANGUAGE": "de", "R_DEFAULT_PACKAGES": "nothing"}
    hostile |= {"PYTHONPATH": f"{os.environ.get('PYTHONPATH', '')}:{tmp_path}"}
    home = private_runtime().prefix.parent
    output = python(code, cwd=tmp_path, RPARITY_HOME=home, TMPDIR=tmp_path / "tmp", **hostile)
    assert output == "'\\u0432Pear' 1.5\n"
    assert not list((tmp_path / "tmp").iterdir())


def test_what_r_prints_reaches_neither_the_pipe_nor_the_caller(capfd):
    noisy = 'print(1:99); message("hello"); system("echo from a child; cat"); 7'
    assert run(None, noisy).value[0] == 7
    assert capfd.readouterr() == ("", "")


def test_nothing_is_left_in_the_global_environment_for_the_next_job():
    script = Script("hp <- 335", "set.seed(1)")
    assert sorted(run(script, "ls(all.names = TRUE)").value) == [".Random.seed", "hp"]
    with pytest.raises(rp.RError, match="on purpose"):
        run(script, "hp <- 0; extra <- 1; stop('on purpose')")
    assert len(run(None, "ls(all.names = TRUE)").value) == 0
    assert run(script, "hp").value[0] == 335


def test_the_cache_answers_until_it_is_full(monkeypatch):
    POOL.close()
    monkeypatch.setenv("RPARITY_CACHE_MB", "20")
    script = Script("stamp <- as.numeric(Sys.time())")
    first = run(script, "stamp").value[0]
    assert run(script, "stamp").value[0] == first
    for size in range(4):
        run(Script(f"ballast <- numeric(1e6 + {size})"), "NULL")
    assert run(script, "stamp").value[0] > first


def test_progress_reaches_the_caller():
    seen = []
    with POOL.lease() as worker:
        worker.exchange(None, 'report_progress("Work", 1, 4)', 0, lambda *given: seen.append(given))
    assert seen == [("Work", 1, 4)]


def test_another_runtime_is_used_and_recorded(tmp_path):
    code = """
        import rparity as rp
        fit = rp.lm("mpg ~ wt", rp.datasets.load("datasets::mtcars"))
        print(fit.provenance.runtime, round(fit.coefficients()["estimate"][1], 6))"""
    other = private_runtime()
    output = python(code, RPARITY_RUNTIME=other.prefix, RPARITY_HOME=tmp_path)
    assert output.split() == [str(other.python), "-5.344472"]
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("RPARITY_RUNTIME", "no-such-python", "not a Python"),
        ("RPARITY_RUNTIME", psutil.Process().exe(), "has rpy2"),
        ("RPARITY_CACHE_MB", "plenty", "RPARITY_CACHE_MB is 'plenty'"),
    ],
    ids=["absent", "no-rpy2", "cache"],
)
def test_a_wrong_setting_is_named(fit, monkeypatch, name, value, message):
    POOL.close()
    monkeypatch.setenv(name, value)
    with pytest.raises(rp.SetupError, match=message):
        fit.coefficients()
