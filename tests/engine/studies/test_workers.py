"""Threads, processes and a Dask cluster give the serial numbers, and stop when told."""

import multiprocessing
import os
import signal
import threading
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from dataclasses import dataclass, replace

import pytest
from distributed import Client, LocalCluster

import lagwise as lw
from lagwise.engine.studies import cache
from lagwise.research.backtests import runner
from tests.engine import probes
from tests.engine.probes import Probe, assert_same, plan_of, ragged
from tests.engine.studies.test_cache_keys import in_notebook

GRID = {"strategy.span": [1, 3], "strategy.detector.n_clusters": [2, 3]}


@pytest.fixture
def probe(tmp_path):
    return Probe(str(tmp_path / "calls"))


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def test_every_way_of_working_gives_the_same_sweep(client):
    plan, market = plan_of(), ragged()
    serial = lw.sweep(plan, market, GRID, workers=1, cache=False)
    for how in (
        {"workers": 2, "cache": False},
        {"executor": client},  # fills the cache
        {"executor": client},
        {"workers": 1},
    ):
        swept = lw.sweep(plan, market, GRID, **how)
        assert_same(serial, swept)
        assert swept.warnings == serial.warnings


def test_a_process_pool_does_all_the_work(probe):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        result = lw.backtest(plan_of(probe), ragged(), executor=pool)
    assert str(os.getpid()) not in {process for process, _ in probe.calls()}
    assert_same(result, lw.backtest(plan_of(probe), ragged(), cache=False))


def test_a_notebook_class_runs_on_the_cluster(client):
    plan = plan_of(in_notebook(version=1))
    local = lw.backtest(plan, ragged(), cache=False)
    result = lw.backtest(plan, ragged(), executor=client)
    assert_same(result, local)
    assert result.warnings == local.warnings


SIGN = 1


@dataclass(frozen=True)
class Signed:
    version = 1

    def detect(self, window):
        agree = SIGN * window.returns[:-1].T @ window.returns[1:]
        return lw.LeadLag(window.assets, agree - agree.T, unit="score")


def test_workers_with_an_older_plugin_cannot_answer_for_the_new_one(client, monkeypatch):
    plan, market = plan_of(Signed()), ragged()
    old = lw.backtest(plan, market, executor=client)
    assert not any("another version" in line for line in old.warnings)
    monkeypatch.setitem(globals(), "SIGN", -1)
    monkeypatch.setattr(Signed, "version", 2)
    new = lw.backtest(plan, market, executor=client)
    assert any("another version of a plugin" in line for line in new.warnings)
    assert not new.returns.equals(old.returns)
    for cached in (True, False):
        assert_same(new, lw.backtest(plan, market, cache=cached))


def test_the_command_runs_on_a_scheduler(client, command):
    scenario = (probes.ROOT / "scenarios/demo.toml", "--set", "data.simulate.n_bars=320")
    remote = command("orders", *scenario, "--no-cache", "--scheduler", client.scheduler.address)
    assert remote.returncode == 0
    assert remote.stdout == command("orders", *scenario).stdout


def test_killing_a_worker_in_mid_sweep_changes_nothing(client, probe):
    grid, market = {"strategy.span": [1, 3]}, ragged(400)
    victim = min(client.run(os.getpid).values())

    def kill():
        probe.wait_for(50)
        os.kill(victim, getattr(signal, "SIGKILL", signal.SIGTERM))

    killer = threading.Thread(target=kill)
    killer.start()
    swept = lw.sweep(plan_of(replace(probe, pause=0.005)), market, grid, executor=client)
    killer.join()
    assert victim not in client.run(os.getpid, on_error="ignore").values()
    assert str(os.getpid()) not in {process for process, _ in probe.calls()}
    assert_same(swept, lw.sweep(plan_of(probe), market, grid, workers=1))


class Inline(Executor):
    """Runs each job at once, after `tamper` has had it."""

    def __init__(self, tamper):
        self.tamper = tamper

    def submit(self, function, job):
        future = Future()
        try:
            future.set_result(function(self.tamper(job)))
        except Exception as error:
            future.set_exception(error)
        return future


def test_windows_that_overlap_are_sent_as_their_bars():
    jobs = []
    lw.backtest(plan_of(), ragged(), executor=Inline(lambda job: jobs.append(job) or job))
    assert sum(len(job.windows) for job in jobs) == 140
    assert all(len(job.windows.returns) == 20 + len(job.windows) for job in jobs)
    assert len(jobs) < 12


def test_what_a_worker_leaves_out_is_computed_here():
    def tamper(job):
        return replace(job, wanted=job.wanted[:3])

    result = lw.backtest(plan_of(), ragged(), executor=Inline(tamper))
    assert_same(result, lw.backtest(plan_of(), ragged(), cache=False))


def test_workers_with_another_lagwise_are_refused():
    with pytest.raises(lw.LagwiseError, match="another version of lagwise"):
        lw.backtest(plan_of(), ragged(), executor=Inline(lambda job: replace(job, code=b"")))


def test_an_executor_must_be_one():
    with pytest.raises(lw.OptionError, match="executor is a str"):
        lw.backtest(plan_of(), ragged(), executor="cluster")


def test_a_failing_plugin_gives_the_serial_error(probe):
    errors = []
    for workers in (1, 2):
        with pytest.raises(lw.PluginError, match="window ending") as caught:
            lw.backtest(plan_of(replace(probe, lag=0)), ragged(), workers=workers)
        errors.append(str(caught.value))
    assert errors[0] == errors[1]


def test_an_interrupt_stops_threads_within_a_window(probe, monkeypatch):
    monkeypatch.setattr(cache, "JOB_WINDOWS", 100)

    def interrupt(self, future):
        probe.wait_for(2)
        raise KeyboardInterrupt

    monkeypatch.setattr(cache.StudyCache, "_receive", interrupt)
    threads = threading.active_count()
    with pytest.raises(KeyboardInterrupt):
        lw.backtest(plan_of(replace(probe, pause=0.2)), ragged(), workers=2)
    assert len(probe.calls()) < 30
    assert threading.active_count() <= threads


@pytest.mark.parametrize(("slow_seconds", "here"), [(100.0, 140), (0.0, cache.STREAK)])
def test_by_default_only_slow_studies_go_to_threads(probe, monkeypatch, slow_seconds, here):
    monkeypatch.setattr(runner, "cores", lambda: 2)
    monkeypatch.setattr(cache, "SLOW_SECONDS", slow_seconds)
    result = lw.backtest(plan_of(probe), ragged())
    threads = [thread for _, thread in probe.calls()]
    assert (len(threads), threads.count(threading.current_thread().name)) == (140, here)
    assert_same(result, lw.backtest(plan_of(probe), ragged(), workers=1, cache=False))
