import pytest

from lagwise.core.paths import without_folders


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        ("/home/ann/prices.csv", "prices.csv"),
        ("/home/ann/bars", "bars"),
        (r"C:\Users\ann\bars\*.csv", "*.csv"),
        ("~/bars", "bars"),
        ("clients/ann/scores.parquet", "scores.parquet"),
        *((same, same) for same in ("BTC/USDT", "Europe/Paris", "%d/%m/%Y", "%d.%m.%Y", ".", 3)),
    ],
)
def test_only_paths_are_cut(given, shown):
    assert without_folders({"data": {"key": [given]}}) == {"data": {"key": [shown]}}
