import pandas as pd
import pytest

from lagwise import LagwiseError
from lagwise.data.reading.holdings import read_holdings


def held(tmp_path, text):
    (tmp_path / "held.csv").write_text(text, encoding="utf-8")
    return read_holdings(tmp_path / "held.csv")


@pytest.mark.parametrize(
    ("text", "unit", "expected"),
    [
        ("asset,weight\nAAA,0.25\nNA,-0.5\n", "weight", {"AAA": 0.25, "NA": -0.5}),
        ("\ufeffTicker; Weight \nAAA;25,5 %\n\nB;-10%\n", "weight", {"AAA": 0.255, "B": -0.1}),
        ("asset,Weight (%)\nAAA,25\n", "weight", {"AAA": 0.25}),
        ('Account 7\nSymbol,Market Value\nA,"$1,200.50"\nTotal,1200.5\n', "value", {"A": 1200.5}),
        ('value,shares,asset\n5,"1,200",007\n6,(30),\'=A1\n', "shares", {"007": 1200, "=A1": -30}),
        ("asset,shares\n", "shares", {}),
        (",stock held,shares\n,A,5\n", "shares", {"A": 5}),
        ("asset;shares\nA;-1.200\nB;0,5\n", "shares", {"A": -1200, "B": 0.5}),
        ("asset;weight\nA;1.200\n", "weight", {"A": 1.2}),
    ],
)
def test_reads_each_unit(tmp_path, text, unit, expected):
    found = held(tmp_path, text)
    assert (found.name, found.to_dict()) == (unit, expected)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "empty"),
        ("AAA,5\n", "asset,shares"),
        ("asset,shares\nAAA,five\n", '"AAA" is "five"'),
        ("asset,shares\nAAA,\n", '"AAA"'),
        ("asset,shares\nAAA,inf\n", '"inf"'),
        ("asset,shares\nAAA,1,200\n", "more cells"),
        ("asset;shares\nAAA;-1.200\nB;300\n", "decimal mark or a thousands mark"),
        ("asset;value\nAAA;1,200\n", "decimal mark or a thousands mark"),
        ("asset,shares\nAAA,1\nAAA,2\n", "twice: AAA"),
        ("asset,side,shares\nAAA,maybe,1\n", "neither long nor short"),
        ("asset,side,shares\nAAA,Long,-1\n", "long, at -1"),
        ("asset,shares,short qty\nAAA,5,1\n", "may or may not include"),
    ],
)
def test_refuses(tmp_path, text, words):
    with pytest.raises(LagwiseError, match=words):
        held(tmp_path, text)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(LagwiseError, match=r"absent\.csv"):
        read_holdings(tmp_path / "absent.csv")


@pytest.mark.parametrize(("name", "write"), [("a.xlsx", "to_excel"), ("a.parquet", "to_parquet")])
def test_reads_workbooks_and_parquet(tmp_path, name, write):
    frame = pd.DataFrame({"Symbol": ["NA", "Société"], "Shares": [1.125, -1200]})
    getattr(frame, write)(tmp_path / name, index=False)
    found = read_holdings(tmp_path / name)
    assert (found.name, found.to_dict()) == ("shares", {"NA": 1.125, "Société": -1200})


@pytest.mark.parametrize("label", ["Side", "Long/Short", "L/S", "Direction", "Position", "Type"])
@pytest.mark.parametrize(
    "sides", ["Long Short", "LONG SHORT", "L S", "Buy Sell", "B S", "buy sell_short"]
)
@pytest.mark.parametrize("short", [1000, -1000])
def test_a_side_gives_the_sign(tmp_path, label, sides, short):
    text = "Symbol,{},Quantity\nA,{},50\nB,{},{}\n".format(label, *sides.split(), short)
    assert held(tmp_path, text).to_dict() == {"A": 50, "B": -1000}


@pytest.mark.parametrize(
    "text",
    [
        "Symbol,Long Qty,Short Qty\nA,50,\nB,200,1200\n",
        "Symbol,Long,Short\nA,50,0\nB,,-1000\n",
        "Symbol,Quantity,Long Quantity,Short Quantity\nA,50,50,0\nB,1000,0,1000\n",
        "Symbol,Side,Shares\nA,,50\nB,Long,200\nB,Short,1200\n",
        "Symbol,Side,Shares\nA,1,50\nB,-1,1000\n",
        "Symbol,Position\nA,50\nB,-1000\n",
    ],
)
def test_other_ways_to_write_a_short(tmp_path, text):
    assert held(tmp_path, text).to_dict() == {"A": 50, "B": -1000}


def test_tickers_are_no_sides(tmp_path):
    assert held(tmp_path, "holding,shares\nS,5\nL,6\n").to_dict() == {"S": 5, "L": 6}
