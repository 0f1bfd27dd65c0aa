import subprocess
import sys
from dataclasses import MISSING, dataclass, fields
from types import SimpleNamespace

import pytest

import lagwise as lw
from lagwise.core.protocols import Detector, Strategy
from lagwise.plugins.specs import HOOKS


@dataclass(frozen=True)
class Mine:
    lag: int = 1
    cap: float | None = 0.5

    def detect(self, window): ...


@dataclass(frozen=True)
class Outer:
    detector: Detector

    def decide(self, context): ...


def plugin(name="mine", **offers):
    hooks = {hook: lw.hookimpl(offering(offer)) for hook, offer in offers.items()}
    return SimpleNamespace(__name__=name, **hooks)


def offering(offer):
    return lambda: offer


@pytest.fixture
def registry():
    both = plugin(lagwise_detectors={"mine": Mine}, lagwise_strategies={"outer": Outer})
    return lw.Registry([both])


def test_the_built_in_detectors_have_their_public_names(registry):
    names = {"dtw-kmedoids", "ccf", "kmeans", "spectral", "levy-area", "aligned-factors"}
    assert {registry.entries(Detector)[name].provider for name in names} == {"lagwise"}


def test_registries_share_nothing(registry):
    assert registry.entries(Detector)["mine"] == (Mine, "mine")
    assert "mine" not in lw.Registry().entries(Detector)


@pytest.mark.parametrize("kind", HOOKS)
def test_each_kind_has_a_hook(kind):
    method = next(name for name in vars(kind) if not name.startswith("_"))
    cls = type("New", (), {method: lambda self: None})
    assert isinstance(lw.Registry([plugin(**{HOOKS[kind]: {"new": cls}})]).build(kind, "new"), cls)


def test_nested_tables_become_objects_and_back(registry):
    table = {"name": "outer", "detector": {"name": "mine", "lag": 3, "cap": "none"}}
    built = registry.build(Strategy, table)
    assert built == Outer(Mine(3, None))
    assert registry.describe(built) == table


def test_an_instance_needs_no_registration():
    assert lw.Registry().build(Detector, Mine(2), cap=0.1) == Mine(2, 0.1)


@pytest.mark.parametrize("kind", [kind for kind in HOOKS if kind is not Strategy])
def test_every_built_in_is_rebuilt_from_its_description(registry, kind):
    for name, (cls, provider) in registry.entries(kind).items():
        options = fields(cls) if hasattr(cls, "__dataclass_fields__") else ()
        needs_a_choice = name == "from-leaders"
        if (
            provider == "lagwise"
            and not needs_a_choice
            and not any(f.default is f.default_factory is MISSING for f in options)
        ):
            table = registry.describe(registry.build(kind, name))
            assert registry.describe(registry.build(kind, table)) == table
            assert cls.__doc__


@pytest.mark.parametrize(
    ("detector", "message"),
    [
        ("dtw-kmedoid", r'detector.name is "dtw-kmedoid".*Did you mean "dtw-kmedoids"'),
        ({"lag": 1}, r"strategy.detector.name is missing"),
        ({"name": "mine", "lags": 1}, r'strategy.detector.lags is not an option.*"lag"'),
        ({"name": "mine", "lag": "two"}, r'strategy.detector.lag is "two"'),
        ({"name": "mine", "lag": True}, r"must be a number"),
        ({"name": "at-scale", "detector": "ccf"}, r"strategy.detector.level is missing"),
        (7, r"strategy.detector is 7"),
    ],
)
def test_a_bad_table_is_named_by_its_dotted_key(registry, detector, message):
    with pytest.raises(lw.OptionError, match=message):
        registry.build(Strategy, {"name": "outer", "detector": detector})


@pytest.mark.parametrize(
    ("offers", "message"),
    [
        ({"lagwise_detectors": {"ccf": Mine}}, 'Both "lagwise" and "acme" provide the detector'),
        ({"lagwise_detector": {"mine": Mine}}, '"acme" has a bad hook.*lagwise_detectors'),
        ({"lagwise_detectors": {"mine": Mine()}}, '"acme" offers.*must be a class'),
        ({"lagwise_detectors": {"mine": Outer}}, '"acme" offers.*`detect` method'),
        ({"lagwise_detectors": [Mine]}, '"acme" failed.*dict from names to classes'),
    ],
)
def test_a_bad_plugin_is_named(offers, message):
    with pytest.raises(lw.PluginError, match=message):
        lw.Registry([plugin("acme", **offers)])


def test_an_installed_plugin_that_cannot_load_is_named(tmp_path, monkeypatch):
    info = tmp_path / "acme-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: acme\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[lagwise]\nacme = absent_module\n")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(lw.PluginError, match=r'"acme" failed to load \(ModuleNotFoundError'):
        lw.Registry()


def test_building_the_registry_loads_nothing_heavy():
    code = "import sys, lagwise; lagwise.Registry(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numba", "scipy", "sklearn", "tslearn", "pywt"} & set(loaded)


def test_wherever_a_method_goes_its_name_goes_too():
    strategies = lw.strategies
    assert strategies.LeadLagBaskets("ccf").detector == lw.detectors.CCF()
    assert lw.Plan("lead-lag-baskets").strategy.detector == lw.detectors.DTWKMedoids()
    expected = strategies.ClusterPortfolio(lw.structure.DBHT(), strategies.allocators.HERC())
    assert strategies.ClusterPortfolio("dbht", "herc") == expected
    assert lw.Study("dbht", 60).method == lw.structure.DBHT()
    with pytest.raises(lw.OptionError, match=r'"cfc", which no plugin provides.*ccf'):
        strategies.LeadLagBaskets("cfc")
