import pandas as pd
import pytest

from lagwise.core.errors import DataError
from lagwise.data.reading.sectors import UNKNOWN, read_sectors

ASSETS = ["NA", "007", "other"]
EXPECTED = ["Banks", "Énergie, Oil", UNKNOWN]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        'ticker,sector\nNA,Banks\n007,"Énergie, Oil"\nmore,Food\n',
        'NA,Banks\r\n007,"Énergie, Oil"\r\nNA,Banks\r\nother,\r\n',
        "Name;Symbol;GICS Sector\nA bank; NA ;Banks\n\nA well;007;Énergie, Oil\n",
        "asset\tgroup\nNA\tBanks\n007\tÉnergie, Oil\n",
    ],
)
def test_text_files(tmp_path, text, encoding):
    (tmp_path / "s.csv").write_bytes(text.encode(encoding))
    assert read_sectors(tmp_path / "s.csv", ASSETS).tolist() == EXPECTED


def test_other_sources(tmp_path):
    series = pd.Series(EXPECTED[:2], pd.Index(ASSETS[:2], name="ticker"), name="sector")
    series.to_frame().to_parquet(tmp_path / "s.parquet")
    series.to_excel(tmp_path / "s.xlsx")
    for source in (series, series.to_dict(), tmp_path / "s.parquet", str(tmp_path / "s.xlsx")):
        assert read_sectors(source, ASSETS).tolist() == EXPECTED


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (None, "No such file"),
        (b"", "empty"),
        (b"NA,\xc9nergie\n", "UTF-8"),
        (b"NA\n007\n", "two columns"),
        (b"na,Banks\n", "names none of the assets"),
        (b"NA,Banks\nNA,Food\n", "more than one sector for NA"),
    ],
)
def test_bad_files_are_refused(tmp_path, content, words):
    if content is not None:
        (tmp_path / "s.csv").write_bytes(content)
    with pytest.raises(DataError, match=words):
        read_sectors(tmp_path / "s.csv", ASSETS)
