"""An edit must change a method's fingerprint; a new process must not."""

import importlib
import sys
from textwrap import dedent

import pytest

import lagwise as lw
from lagwise.engine.studies import libraries
from lagwise.engine.studies.fingerprint import fingerprint
from tests.engine.probes import assert_same, output_of, plan_of, python, ragged

PLUGIN = """
import abc, enum, functools, typing
from dataclasses import dataclass, field
import numba
import numpy as np
{}
@dataclass(frozen=True)
class Plugin:
    def detect(self, window):
        return helper(window)
"""

# Each defines `helper`, and the edit turns `@@` from 1 to 2.
EDITS = {
    "function": "def helper(x): return @@",
    "constant": "SCALE = @@\ndef helper(x): return SCALE",
    "private constant": "__SCALE = @@\ndef helper(x): return __SCALE",
    "array": "W = np.array([0, @@])\ndef helper(x): return W",
    "set": "W = {'a', 'b@@'}\ndef helper(x): return W",
    "default": "def helper(x, scale=@@): return scale",
    "keyword default": "def helper(x, *, scale=@@): return scale",
    "argument name": "def helper(x@@): return 0",
    "closure": "def make(k): return lambda x: k\nhelper = make(@@)",
    "comprehension": "K = @@\ndef helper(x): return [K for _ in x]",
    "inner class": "K = @@\ndef helper(x):\n  class A: k = K\n  return A.k",
    "attribute of a function": "def helper(x): return helper.k\nhelper.k = @@",
    "partial": "helper = functools.partial(np.round, decimals=@@)",
    "choice of library function": "helper = [0, np.sin, np.cos][@@]",
    "constructor": "class helper:\n  def __init__(self, x): self.k = @@",
    "post-init": "@dataclass\nclass helper:\n  def __post_init__(self): self.k = @@",
    "factory": "@dataclass\nclass helper:\n  k: int = field(default_factory=lambda: @@)",
    "operator": "class A:\n  def __mul__(self, x): return @@\ndef helper(x): return A() * x",
    "base class": "class A:\n  k = @@\nclass helper(A): pass",
    "property": "class helper:\n  @property\n  def k(self): return @@",
    "static method": "class helper:\n  @staticmethod\n  def k(): return @@",
    "enum": "class helper(enum.Enum):\n  K = @@",
    "class made at run time": "helper = abc.ABCMeta('A', (), {'k': @@, '__module__': 'abc'})",
    "memoised": "@functools.lru_cache\ndef helper(x): return @@",
    "borrowed name": "@functools.wraps(np.mean)\ndef helper(x): return @@",
    "decorator's state": dedent("""
        class Scaled:
            def __init__(self, f, k): functools.update_wrapper(self, f); self.k = k
            def __call__(self, x): return self.k * self.__wrapped__(x)
        helper = Scaled(lambda x: x, @@)"""),
    "numba": "@numba.njit\ndef inner(): return @@\n@numba.njit\ndef helper(x): return inner()",
    "numba option": "@numba.njit(fastmath=@@ == 1)\ndef helper(x): return x",
    "numba ufunc": "@numba.vectorize\ndef helper(x): return x + @@",
    "numpy ufunc": "helper = np.vectorize(lambda x: x + @@)",
}


def in_notebook(source):
    cell = {"__name__": "__main__"}
    exec(source, cell)
    return cell["Plugin"]()


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_changes_the_fingerprint(edit):
    first, again, edited = (
        fingerprint(in_notebook(PLUGIN.format(EDITS[edit].replace("@@", k)))) for k in "112"
    )
    assert first == again
    assert None not in (first, edited)
    assert first != edited


@pytest.mark.parametrize(
    "helper",
    [
        "def helper(x): return globals()['K']",
        "def helper(x): return eval('K')",
        "import importlib\ndef helper(x): return importlib.import_module('mine').K",
        "K = (k for k in [1])\ndef helper(x): return K",
    ],
)
def test_what_cannot_be_seen_has_no_fingerprint(helper):
    assert fingerprint(in_notebook(PLUGIN.format(helper))) is None


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Write modules into a folder, and import `myplugin` from it as a new process would."""
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def forget():
        for name in [name for name in sys.modules if name.startswith(("myplugin", "myhelper"))]:
            del sys.modules[name]
        libraries._first_seen.clear()

    def run(folder, files):
        for name, source in files.items():
            (path := tmp_path / folder / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(source)
        monkeypatch.syspath_prepend(tmp_path / folder)
        forget()
        return importlib.import_module("myplugin").Plugin()

    yield run
    forget()


IMPORTS = {
    "name": ("from myhelper.deep import helper", "myhelper/deep.py"),
    "module": ("import myhelper.deep\ndef helper(x): myhelper.deep.helper()", "myhelper/deep.py"),
    "lazy": ("def helper(x):\n  from myhelper.deep import helper", "myhelper/deep.py"),
    "relative": ("def helper(x):\n  from .math import helper", "myplugin/math.py"),
    "sibling": ("def helper(x):\n  from . import tools", "myplugin/tools.py"),
}


@pytest.mark.parametrize("folder", ["project", "site-packages"])
@pytest.mark.parametrize("style", IMPORTS)
def test_an_edit_of_another_module_changes_the_fingerprint(load, folder, style):
    line, file = IMPORTS[style]
    files = {"myplugin/__init__.py": PLUGIN.format(line), "myhelper/__init__.py": ""}
    first, again, edited = (
        fingerprint(load(folder, files | {file: f"K = {k}\ndef helper(): return K"})) for k in "112"
    )
    assert first == again
    assert None not in (first, edited)
    assert first != edited


def test_a_module_named_like_a_standard_one_is_still_read(load, monkeypatch):
    def edited(k):
        monkeypatch.delitem(sys.modules, "wave", raising=False)
        files = {"myplugin.py": PLUGIN.format("from wave import helper")}
        found = fingerprint(load("project", files | {"wave.py": f"def helper(): return {k}"}))
        del sys.modules["wave"]
        return found

    assert edited(1) == edited(1) != edited(2)


def test_loaded_code_counts_and_not_its_file(load, tmp_path):
    plugin = load("site-packages", {"myplugin.py": PLUGIN.format("helper = 1")})
    before = fingerprint(plugin)
    (tmp_path / "site-packages/myplugin.py").write_text(PLUGIN.format("helper = 2"))
    assert fingerprint(plugin) == before
    sys.modules["myplugin"].helper = 3
    assert fingerprint(plugin) not in (before, None)


def test_a_library_that_changes_under_a_process_stops_its_caching(load, tmp_path):
    files = {"myplugin.py": PLUGIN.format("import myhelper as helper"), "myhelper/__init__.py": ""}
    plugin = load("site-packages", files)
    assert fingerprint(plugin)
    (tmp_path / "site-packages/myhelper/new.py").write_text("K = 2")
    assert fingerprint(plugin) is None


ORDINARY = """
import collections, itertools, logging, sys, threading
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar
import numba, numpy as np, pandas as pd
from pandas import DataFrame
from scipy.linalg import norm
from scipy.special import erf
import lagwise as lw
from lagwise.core.protocols import Detector
from tests.engine.probes import plan_of, ragged

CALLS, COUNT, TICKS, LOCK = [], collections.Counter(), itertools.count(), threading.Lock()
NAMES, TABLE, LOG = {"a", "b", "c", "d"}, pd.DataFrame({"k": [1.0]}), logging.getLogger("mine")

@numba.njit
def double(x):
    return 2 * x

@dataclass(frozen=True, slots=True)
class Mine(Detector):
    lag: int = 1
    calls: ClassVar[int] = 0

    def detect(self, window: lw.Window) -> lw.LeadLag:
        import scipy.linalg
        with LOCK:
            CALLS.append(next(TICKS))
            COUNT["detect"] += 1
            Mine.calls += 1
        LOG.debug("%s", NAMES)
        x = erf(DataFrame(window.returns).to_numpy()) * TABLE.iloc[0, 0] * double(1.0)
        agree = x[: -self.lag].T @ x[self.lag :] / norm(x)
        return lw.LeadLag(window.assets, agree - agree.T, unit="score")

for _ in range(2):
    total = lw.backtest(plan_of(Mine(), placebo=0), ragged(60)).returns.sum()
    print(len(CALLS), repr(total))
"""


def test_an_ordinary_script_hits_the_cache_in_its_own_process_and_the_next():
    cold, warm = (output_of(python(ORDINARY, PYTHONHASHSEED=seed)).split() for seed in "12")
    assert (cold[::2], warm[::2]) == (["40", "40"], ["0", "0"])
    assert len({*cold[1::2], *warm[1::2]}) == 1


NOTEBOOK = """
import lagwise as lw
SIGN = 1
class Plugin:
    def detect(self, window):
        agree = SIGN * window.returns[:-1].T @ window.returns[1:]
        return lw.LeadLag(window.assets, agree - agree.T, unit="score")
"""


def test_a_backtest_sees_a_constant_changed_between_runs():
    plugin, market = in_notebook(NOTEBOOK), ragged(60)
    before = lw.backtest(plan_of(plugin), market)
    plugin.detect.__globals__["SIGN"] = -1
    after = lw.backtest(plan_of(plugin), market)
    assert not after.returns.equals(before.returns)
    assert_same(after, lw.backtest(plan_of(plugin), market, cache=False))


def test_a_plugin_with_no_fingerprint_runs_uncached_and_says_so():
    plugin = in_notebook(NOTEBOOK.replace("SIGN * ", "eval('SIGN') * "))
    result = lw.backtest(plan_of(plugin), ragged(60), workers=2)
    assert any("Plugin are not cached" in line for line in result.warnings)
    assert_same(result, lw.backtest(plan_of(in_notebook(NOTEBOOK)), ragged(60)))
