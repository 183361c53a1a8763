"""Every backend gives the same tables, and a failing worker or plug-in loses nothing else."""

import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import distributed
import pytest
from pandas.testing import assert_frame_equal

import crowdbench as cb
from crowdbench.io.cache import clear_cache
from crowdbench.workbench import executor, pools
from tests.tables import make_track_table
from tests.workbench.experiments import (
    SMALL_EXPERIMENT,
    STAGE_METHODS,
    STAGE_SOURCE,
    make_plugin_experiment,
    write_experiment,
)

pytestmark = pytest.mark.usefixtures("project")
FAILING_METHODS = """
import os, signal, sys, time
from pathlib import Path
def kill_once(tracks):
    if not Path("killed").exists():
        Path("killed").touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return tracks.steps.assign(collectiveness=0.5)
def crash(tracks): os._exit(0)
def call_exit(tracks): sys.exit()
def hang(tracks):
    Path("hanging").touch()
    time.sleep(600)
"""


@pytest.fixture
def cluster(project):
    options = {"n_workers": 1, "threads_per_worker": 2, "dashboard_address": None}
    with distributed.LocalCluster(host="127.0.0.1", **options) as local_cluster:
        yield local_cluster


def wait_until(condition, timeout=120):
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_serial_parallel_and_dask_give_identical_tables(project, cluster, command, monkeypatch):
    experiment = SMALL_EXPERIMENT | {"methods": STAGE_METHODS | {"mcc": None}}
    path = write_experiment(project / "study", experiment, stage=STAGE_SOURCE, limits="LIMIT = 30")
    sweeps = []
    for backend in ({}, {"jobs": 2}, {"scheduler": cluster.scheduler_address}):
        clear_cache()
        sweeps.append(cb.run_experiment(path, **backend))
    assert cluster.scheduler.n_tasks > 1
    for sweep in sweeps:
        assert (sweep.computed, len(sweep.failures)) == (12, 0)
        assert_frame_equal(sweep.runs, sweeps[0].runs, check_exact=True)
        assert_frame_equal(sweep.summary, sweeps[0].summary, check_exact=True)

    make_track_table(30).to_csv("a.csv")
    task_count = cluster.scheduler.n_tasks
    remote_table = cb.measure_all("a.csv", scheduler=cluster.scheduler_address)
    assert_frame_equal(remote_table, cb.measure_all("a.csv"))
    assert cluster.scheduler.n_tasks > task_count

    monkeypatch.delenv("CROWDBENCH_DATA", raising=False)  # leaves only the simulated experiment
    task_count = cluster.scheduler.n_tasks
    arguments = ["track-groups", "--method", "proximity", "--scheduler", cluster.scheduler_address]
    process = command("benchmark", *arguments)
    assert process.returncode == 0
    assert "proximity,pairwise_f1,0." in process.stdout
    assert cluster.scheduler.n_tasks > task_count


def test_worker_killed_mid_sweep_costs_no_run(project):
    experiment = make_plugin_experiment("order", "mine:kill_once")
    sweep = cb.run_experiment(write_experiment(project, experiment, mine=FAILING_METHODS), jobs=2)
    assert Path("killed").exists()
    assert sweep.failures.empty
    assert sweep.runs["collectiveness"][1::2].tolist() == [0.5] * 3


def test_plugin_that_crashes_or_exits_fails_only_its_runs(project, cli):
    experiment = make_plugin_experiment("order", "mine:crash", "mine:call_exit", seeds=1)
    process = cli("run", write_experiment(project, experiment, mine=FAILING_METHODS), cwd=project)
    assert process.returncode == 1
    assert process.stdout.startswith("metric,variant")
    runs = cb.load_sweep("results/study").runs
    assert runs["collectiveness"].notna().tolist() == [True, False, False]
    assert "crashed" in runs["error"][1]
    assert "SystemExit at mine.py" in runs["error"][2]


@pytest.mark.parametrize(
    "keys",
    [{"data": "mine:call_exit", "seeds": None}, {"across": ["mine:exit_across"]}],
    ids=["source", "across"],
)
def test_sys_exit_outside_a_run_raises_input_error(project, keys):
    source = "import sys\ndef call_exit(): sys.exit()\ndef exit_across(runs): sys.exit()"
    path = write_experiment(project, make_plugin_experiment("order", **keys), mine=source)
    with pytest.raises(cb.InputError, match=r"sys\.exit"):
        cb.run_experiment(path)


def test_stalled_run_is_reported_and_stopped_by_timeout(project, monkeypatch, capsys):
    monkeypatch.setattr(executor, "STALL_REPORT_S", 1)
    experiment = make_plugin_experiment("mine:hang", seeds=1)
    sweep = cb.run_experiment(
        write_experiment(project, experiment, mine=FAILING_METHODS), timeout=3
    )
    assert sweep.runs["error"].tolist() == ["it exceeded timeout=3 s."]
    assert "hang on mixed_sdp, seed 0 is still running" in capsys.readouterr().err


def test_cluster_that_loses_its_workers_is_reported(project, cluster, monkeypatch):
    monkeypatch.setattr(pools, "WORKER_TIMEOUT_S", 1)
    experiment = make_plugin_experiment("mine:hang", seeds=1)
    path = write_experiment(project, experiment, mine=FAILING_METHODS)

    def remove_workers():
        wait_until((project / "hanging").exists)
        cluster.scale(0)

    threading.Thread(target=remove_workers).start()
    with pytest.raises(cb.InputError, match="has had no workers"):
        cb.run_experiment(path, scheduler=cluster.scheduler_address)


def test_killed_sweep_resumes(project):
    source = """
import os, time
calls = []
def score(result):
    calls.append(1)
    time.sleep(600 if len(calls) > 5 and os.environ.get("HANG") else 0)
    return result.score
"""
    path = write_experiment(project, SMALL_EXPERIMENT | {"metrics": ["slow:score"]}, slow=source)
    arguments = [sys.executable, "-m", "crowdbench", "run", str(path)]
    environment = os.environ | {"HANG": "1"}
    with subprocess.Popen(arguments, env=environment, start_new_session=True) as process:
        try:
            wait_until(lambda: len(list(project.parent.glob("cache/checkpoints/[!.]*"))) == 5)
        finally:
            os.killpg(process.pid, signal.SIGKILL)
    resumed = subprocess.run(arguments, capture_output=True, text=True, check=True)
    assert "Computed 11 of 12" in resumed.stderr  # 7 missing runs, and a check of each variant
    clear_cache()
    expected = cb.run_experiment(path).runs
    assert_frame_equal(cb.load_sweep("results/study").runs, expected, check_exact=True)


@pytest.mark.parametrize(
    "options", [{"jobs": 0}, {"jobs": "many"}, {"timeout": -1}, {"timeout": 1, "scheduler": "a"}]
)
def test_invalid_executor_option_raises_input_error(options):
    with pytest.raises(cb.InputError, match=next(iter(options))):
        cb.run_experiment(SMALL_EXPERIMENT, **options)
