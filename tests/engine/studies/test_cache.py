"""The disk cache saves work, and whatever happens to it never changes a number."""

import os
import random
import sqlite3
import sys
import time
from contextlib import closing
from dataclasses import fields, replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lagwise as lw
from lagwise.core.answers import Allocation, Ranking
from lagwise.engine.studies import disk
from lagwise.engine.studies.disk import DiskCache
from lagwise.engine.studies.packing import pack, unpack
from tests.engine.probes import Probe, assert_same, output_of, plan_of, python, ragged

WINDOWS = 140  # of 21 bars, in the market's 160


@pytest.fixture
def probe(tmp_path):
    return Probe(str(tmp_path / "calls"))


def value_of(key):
    return random.Random(key).randbytes(3000)


def fill(keys):
    with closing(DiskCache()) as cache:
        for key in keys:
            cache.put(key, value_of(key))
    return cache


KEYS = [b"key %d" % n for n in range(40)]


def test_a_warm_cache_makes_no_calls_even_for_other_strategy_settings(probe):
    plan, market = plan_of(probe), ragged()
    cold = lw.backtest(plan, market)
    assert len(probe.calls()) == WINDOWS
    assert_same(cold, lw.backtest(plan, market, workers=2))
    lw.backtest(replace(plan, strategy=replace(plan.strategy, span=5, trade="both")), market)
    assert not probe.calls()
    assert_same(cold, lw.backtest(plan, market, cache=False))
    assert len(probe.calls()) == WINDOWS


def test_only_windows_with_new_content_or_options_are_computed(probe):
    market = ragged()
    lw.backtest(plan_of(probe), market[:-1])
    probe.calls()
    lw.backtest(plan_of(probe), market)
    assert len(probe.calls()) == 1
    values = market.values.copy()
    values[50, 5] += 1e-9
    lw.backtest(plan_of(probe), replace(market, values=values))
    assert len(probe.calls()) == 21
    lw.backtest(plan_of(replace(probe, lag=2)), market)
    assert len(probe.calls()) == WINDOWS


@pytest.mark.parametrize(
    "strategy",
    [
        lambda: lw.strategies.LeadLagFollow(lw.detectors.DTWKMedoids(2, lag="median")),
        lambda: lw.strategies.ClusterPortfolio(lw.structure.Linkage(), window=40, every=10),
    ],
)
def test_matrices_and_allocations_come_back_exactly(strategy):
    plan, market = lw.Plan(strategy(), placebo=3), ragged()
    plain = lw.backtest(plan, market, cache=False, workers=1)
    for workers in (2, 1):
        assert_same(plain, lw.backtest(plan, market, workers=workers))
        with closing(DiskCache()) as cache:
            assert cache.count()


@given(st.integers(2, 9), st.sampled_from([0.5, 1, 40, 0.1]), st.integers(0, 99))
def test_packing_loses_nothing(n, unit, seed):
    rng, assets = np.random.default_rng(seed), tuple("abcdefghi"[:n])
    lags, labels = unit * rng.integers(-5, 6, (n, n)), rng.integers(-1, 200, n)
    for answer in (
        lw.LeadLag(assets, lags - lags.T, "score", labels, lags > 0, None, rng.random(n)),
        Ranking(assets, lags[0], None, rng.integers(0, 10**10, 4)),
        lw.Clustering(assets, labels, rng.random((n - 1, 4))),
        Allocation(assets, lags[0], np.full(n, np.nan)),
    ):
        back = unpack(pack(answer, assets), assets)
        assert type(back) is type(answer)
        for field in fields(answer):
            np.testing.assert_array_equal(
                *(getattr(a, field.name) for a in (back, answer)), strict=True
            )


def test_damage_anywhere_reads_as_a_miss_and_is_mended():
    path = fill(KEYS).path
    whole, rng, misses = path.read_bytes(), random.Random(0), 0
    for trial in range(150):
        data = bytearray(whole)
        start = rng.randrange(*rng.choice([(20, 200), (3900, 13_000), (0, len(data))]))
        if trial % 3:
            size = rng.choice([1, 8, 500])
            data[start : start + size] = rng.randbytes(size)
        else:
            del data[start:]
        path.write_bytes(data)
        with closing(DiskCache()) as cache:
            found = [cache.get(key) for key in KEYS]
        assert all(data in (None, value_of(key)) for key, data in zip(KEYS, found, strict=True))
        misses += None in found
        for _ in range(2):  # mending may drop what was put before the damage was met
            assert fill(KEYS).trouble is None
        with closing(DiskCache()) as cache:
            assert [cache.get(key) for key in KEYS] == list(map(value_of, KEYS))
    assert misses > 50


def test_only_a_damaged_entry_is_recomputed(probe):
    plan, market = plan_of(probe), ragged()
    cold = lw.backtest(plan, market)
    with closing(sqlite3.connect(DiskCache().path)) as db, db:
        db.execute("UPDATE answers SET data = substr(data, 1, 50) WHERE rowid IN (3, 30)")
    probe.calls()
    for calls in (2, 0):
        assert_same(cold, lw.backtest(plan, market, workers=2))
        assert len(probe.calls()) == calls


def test_the_file_stays_under_its_cap_and_keeps_the_newest(monkeypatch):
    keys = [b"%d" % n for n in range(1000)]
    assert fill(keys).path.stat().st_size > 3e6
    monkeypatch.setenv("LAGWISE_CACHE_MB", "1")
    assert 0.8e6 < fill(KEYS).path.stat().st_size <= 1e6
    with closing(DiskCache()) as cache:
        assert [bool(cache.get(key)) for key in (keys[0], keys[-1], KEYS[0])] == [False, True, True]


def test_a_bad_cap_is_refused(monkeypatch):
    monkeypatch.setenv("LAGWISE_CACHE_MB", "2GB")
    with pytest.raises(lw.OptionError, match='LAGWISE_CACHE_MB is "2GB"'):
        lw.backtest(plan_of(), ragged())


def trouble_of(result):
    return [line for line in result.warnings if "cannot be written" in line]


def test_a_folder_that_cannot_be_made_costs_only_a_note(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("LAGWISE_CACHE", str(tmp_path / "file" / "cache"))
    result = lw.backtest(plan_of(), ragged())
    assert "LAGWISE_CACHE" in trouble_of(result)[0]
    assert_same(result, lw.backtest(plan_of(), ragged(), cache=False))
    assert trouble_of(lw.orders(plan_of(), ragged()))
    assert trouble_of(lw.sweep(plan_of(), ragged(), {"seed": [0]}))


@pytest.mark.parametrize("fault", ["query_only = ON", "max_page_count = 1", "permissions"])
def test_a_read_only_or_full_cache_is_still_read(probe, monkeypatch, fault):
    plan, market = plan_of(probe), ragged()
    lw.backtest(plan, market[:100])
    connect = sqlite3.connect

    def faulty(*arguments, **options):
        db = connect(*arguments, **options)
        db.execute(f"PRAGMA {fault}")
        return db

    if fault != "permissions":
        monkeypatch.setattr(sqlite3, "connect", faulty)
    else:
        DiskCache().path.parent.chmod(0o500)
        if os.access(DiskCache().path.parent, os.W_OK) or sys.platform == "win32":
            pytest.skip("this user may write anywhere")
    probe.calls()
    result = lw.backtest(plan, market)
    assert len(probe.calls()) == 60
    assert len(trouble_of(result)) == 1
    assert_same(result, lw.backtest(plan, market, cache=False))


def test_a_cache_that_stays_locked_is_given_up(monkeypatch):
    monkeypatch.setattr(disk, "WAIT_SECONDS", 0.01)
    path = fill(KEYS).path
    with closing(DiskCache()) as cache, closing(sqlite3.connect(path)) as other:
        assert cache.get(KEYS[0])
        other.execute("BEGIN EXCLUSIVE")
        assert cache.get(KEYS[0]) is None
        assert "locked" in cache.trouble


@pytest.mark.skipif(sys.platform == "win32", reason="an open file cannot be deleted")
def test_clearing_under_a_run_does_not_stop_it_writing():
    fill(KEYS)
    with closing(DiskCache()) as running:
        assert running.get(KEYS[0])
        DiskCache().clear()
        running.put(b"new", b"value")
    with closing(DiskCache()) as cache:
        assert (running.trouble, cache.count(), cache.get(b"new")) == (None, 1, b"value")


WRITER = """
import random, sys
from lagwise.engine.studies import disk
disk.FLUSH_SECONDS = 0.002
cache = disk.DiskCache()
print(flush=True)
for n in range(int(sys.argv[1]), int(sys.argv[2])):
    key = b"%d" % n
    cache.put(key, random.Random(key).randbytes(3000))
cache.close()
assert cache.trouble is None, cache.trouble
"""


def test_several_processes_write_at_once():
    for writer in [python(WRITER, start, start + 2000) for start in (0, 1000, 2000)]:
        output_of(writer)
    with closing(DiskCache()) as cache:
        assert all(cache.get(b"%d" % n) == value_of(b"%d" % n) for n in range(4000))


def test_a_writer_killed_at_any_moment_leaves_a_sound_file():
    for pause in np.random.default_rng(0).uniform(0.02, 0.15, 8):
        with python(WRITER, 0, 10**9, LAGWISE_CACHE_MB="2") as writer:
            writer.stdout.readline()
            time.sleep(pause)
            writer.kill()
        with closing(sqlite3.connect(DiskCache().path)) as db:
            assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    with closing(sqlite3.connect(DiskCache().path)) as db:
        rows = db.execute("SELECT key, data FROM answers").fetchall()
    assert rows
    assert all(data == value_of(key) for key, data in rows)


SWEEPER = """
import sys, lagwise as lw
from lagwise.engine.studies import disk
from tests.engine.probes import Probe, plan_of, ragged
disk.FLUSH_SECONDS = 0.0
lw.sweep(plan_of(Probe(sys.argv[1], pause=0.01)), ragged(), {"strategy.span": [1, 3]}, workers=1)
"""


def test_a_killed_sweep_resumes(probe):
    probe, grid = replace(probe, pause=0.01), {"strategy.span": [1, 3]}
    with python(SWEEPER, probe.log) as sweeper:
        probe.wait_for(100)
        sweeper.kill()
    done = len(probe.calls())
    resumed = lw.sweep(plan_of(probe), ragged(), grid, workers=1)
    assert WINDOWS <= done + len(probe.calls()) <= WINDOWS + 1
    assert_same(resumed, lw.sweep(plan_of(replace(probe, pause=0.0)), ragged(), grid, cache=False))
