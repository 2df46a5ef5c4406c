"""Work on a real Dask cluster of this machine's own, on the loopback address."""

import os
import signal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster, get_task_stream
from pandas.testing import assert_frame_equal

import rparity as rp
from rparity.parallel.executors import Workers
from rparity.parallel.pieces import repeat
from rparity.runtime.jobs import run
from rparity.script.rcode import Code
from rparity.script.script import Script

MODELS = [rp.Model(rp.lm, "y ~ x"), rp.Model(rp.glm, "y > 0 ~ x", family="binomial")]


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with LocalCluster(host="127.0.0.1", **options) as cluster, Client(cluster) as client:
        yield client


@pytest.fixture
def frame():
    random = np.random.default_rng(2)
    columns = {"x": random.normal(size=3000), "y": random.normal(size=3000)}
    return pd.DataFrame(columns | {"g": np.arange(3000) % 60})


def test_a_client_and_its_executor_give_the_local_result(client, frame):
    local = rp.fit_many(MODELS, frame, by="g")
    for jobs in (client, client.get_executor()):
        remote = rp.fit_many(MODELS, frame, by="g", jobs=jobs)
        assert_frame_equal(remote.coefficients(), local.coefficients(), check_exact=True)
    draws = Script("set.seed(3)", "draws <- runif(40)")
    rows = [repeat(draws, "rows", Code("function(i) draws[i]"), 40, "Work", j) for j in (1, client)]
    assert run(rows[0], "c(rows)").value.tolist() == run(rows[1], "c(rows)").value.tolist()


def test_an_executor_s_own_options_are_kept(client):
    for chosen, pid in client.run(os.getpid).items():
        workers = Workers(client.get_executor(workers=[chosen]), shared=None)
        assert set(workers.map(lambda *_: os.getpid(), range(12), "Work")) == {pid}


def test_nothing_is_lost_with_a_worker_killed_in_mid_run(client, frame, tmp_path):
    def glance_or_die_once(fit):
        if fit.provenance.data_hash == fatal and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return fit.glance()

    local = rp.fit_many(MODELS, frame, by="g")
    fatal = local["y ~ x", 50].provenance.data_hash
    table = rp.fit_many(MODELS, frame, by="g", jobs=client).apply(glance_or_die_once)
    assert (tmp_path / "died").exists()
    assert_frame_equal(table, local.glance(), check_exact=True, check_dtype=False)
    client.wait_for_workers(2)


def test_shared_data_cross_to_each_node_once(client, tmp_path):
    def arrive(folder):
        with Path(folder, str(os.getpid())).open("a") as file:
            file.write("arrived\n")
        return Traveller(folder)

    class Traveller:
        def __init__(self, folder):
            self.folder = folder

        def __reduce__(self):
            return arrive, (self.folder,)

    def where(_shared, _part):
        run(None, "Sys.sleep(0.1)")
        return os.getpid()

    client.amm.stop()  # Between two calls, Dask's memory manager may drop a copy that is idle.
    workers = Workers(client, shared=Traveller(str(tmp_path)))
    nodes = {pid for _ in range(2) for pid in workers.map(where, range(12), "Work")}
    assert len(nodes) == 2
    assert [(tmp_path / str(pid)).read_text() for pid in nodes] == ["arrived\n"] * 2


def test_large_data_reach_the_nodes_whole_and_without_a_warning(client, recwarn):
    values = np.arange(3 * 10**6)
    parts = [slice(None), slice(-1, None)]
    sums = Workers(client, values).map(lambda shared, part: shared[part].sum(), parts, "Work")
    assert (sums, list(recwarn)) == ([values.sum(), values[-1]], [])


def test_a_node_whose_r_differs_is_refused_by_name(client, frame):
    def report_car_as(version):
        from rparity.runtime.jobs import package_versions

        before, package_versions()["car"] = package_versions()["car"], version
        return before

    address, node = next(iter(client.scheduler_info()["workers"].items()))
    (real,) = client.run(report_car_as, "3.0-0", workers=[address]).values()
    try:
        with pytest.raises(rp.SetupError, match=f"node {node['name']!r} .*car 3.0-0, not 3.1-5"):
            rp.fit_many(MODELS, frame, by="g", jobs=client)
    finally:
        client.run(report_car_as, real, workers=[address])


def test_a_request_runs_on_the_scheduler_that_it_is_given(client, cli, frame, tmp_path):
    frame.to_csv(tmp_path / "data.csv", index=False)
    steps = "steps: {lines: {call: lm, formula: y ~ x, by: g}}"
    (tmp_path / "request.yaml").write_text(f"version: 1\ndata: {{path: data.csv}}\n{steps}")
    run_into = ["run", tmp_path / "request.yaml", "--out"]
    with get_task_stream(client) as stream:
        remote = cli(*run_into, tmp_path / "remote", "--scheduler", client.scheduler.address)
    assert (remote.status, cli(*run_into, tmp_path / "local").status) == (0, 0)
    assert len(stream.data) > 1
    assert (tmp_path / "remote/lines.csv").read_text() == (tmp_path / "local/lines.csv").read_text()
