import csv
import io
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lagwise as lw
from tests.data.samples import assert_holds, long, ohlcv, prices, read

WIDE = prices()
DATES = [
    *("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%m/%d/%y", "%y-%m-%d", "%Y%m%d"),
    *("%d %b %Y", "%d-%b-%y", "%b %d, %Y", "%A, %B %d, %Y", "%d%b%Y", "%Y-%m-%d 00:00:00"),
    *("%Y-%m-%dT%H:%M:%S.000Z", "%m/%d/%Y 04:00 PM", "%Y年%m月%d日"),
]
MORE_DATES = [
    lambda day: str(int(day.timestamp())),
    lambda day: str(int(day.timestamp()) * 1000),
    lambda day: str(day.value),
    lambda day: str((day - pd.Timestamp("1899-12-30")).days),
    lambda day: str(day.tz_localize("America/New_York")),
    lambda day: day.tz_localize("Europe/Berlin").isoformat(),
]


@st.composite
def spelt(draw):
    """One market, and its text in a random spelling."""

    def pick(*choices):
        return draw(st.sampled_from(choices))

    names = draw(st.permutations(["NA", "null", "=SUM(A1)", "Société Générale", "A, Inc", "007"]))
    frame = prices(names[: draw(st.integers(2, 6))], 60, draw(st.integers(0, 99)), "2023-02-01")
    frame.iloc[draw(st.lists(st.integers(0, 59), max_size=5)), 1] = np.nan
    decimal, group = pick((".", ""), (".", ","), (".", "'"), (",", ""), (",", "."), (",", "\xa0"))
    dress, date = pick("{}", "${}", "{} €", " {} ", "USD {}"), pick(*DATES, *MORE_DATES)
    missing = pick("", "null", ".", "#N/A N/A", "NaN", "-", "n/a")

    def number(value):
        marks = str.maketrans({",": group, ".": decimal})
        return missing if np.isnan(value) else dress.format(f"{value:,.2f}".translate(marks))

    days = [day.strftime(date) if isinstance(date, str) else date(day) for day in frame.index]
    cells = frame.map(number).set_axis(pd.Index(days, name="Date"))[:: pick(1, -1)]
    table = pick(pd.DataFrame.reset_index, long)(cells)
    case = pick(str.upper, str.lower, " {} ".format)
    header = [case(name) if name in ("Date", "Ticker", "Close") else name for name in table]
    rows = table.to_numpy().tolist()
    rows.insert(draw(st.integers(0, len(rows))), pick([], [" "], [""] * len(header)))
    rows = [
        *pick([], [["Closing prices"], []], [["Exported", "2024-05-06"], ["Rows", "60"]]),
        *(row[::step] for step in [pick(1, -1)] for row in (header, *rows)),
        *pick([], [[], ["Source: a vendor, 2024"]], [[], []]),
    ]
    quoting, ending = pick(csv.QUOTE_MINIMAL, csv.QUOTE_ALL), pick("\n", "\r\n", "\r")
    text = io.StringIO()
    csv.writer(text, delimiter=pick(*",;\t|"), quoting=quoting, lineterminator=ending).writerows(
        rows
    )
    return frame, text.getvalue().encode(pick("utf-8", "utf-8-sig", "utf-16"))


@settings(max_examples=150)
@given(spelt())
def test_one_market_in_random_spellings_reads_back(tmp_path_factory, case):
    frame, data = case
    assert_holds(read(tmp_path_factory.getbasetemp(), data), frame)


SEEDS = [
    WIDE[:8].to_csv(),
    long(WIDE[:4]).to_csv(index=False, sep=";", decimal=",", date_format="%d.%m.%y %H:%M+0100"),
    pd.concat({"A": ohlcv(5), "B": ohlcv(5)}, axis=1).to_csv(date_format="%b %d, %Y"),
    "Title\n,A,B\n202301,1%,-2%\n202302,-99.99,3%\n\nMore\n,A,B\n2023,1,2\n",
    "time,close\n1704153600,1.5\n1704157200,1.6\n1704160800,1.7\n",
]
SCRAPS = [*',;"\n\r\t-.:/%0 9é\0', "1e999", "date", "asset", "time", "2024-02-30", "9" * 30, "NA"]
edits = st.tuples(st.integers(0, 999), st.integers(0, 40), st.sampled_from(["", *SCRAPS]))
options = st.fixed_dictionaries(
    {"kind": st.sampled_from(["prices", "prices", "returns", "percent-returns", "log-returns"])},
    optional={
        "resample": st.sampled_from(["daily", "weekly"]),
        "timezone": st.just("Europe/Berlin"),
        "day_first": st.booleans(),
    },
)


@settings(max_examples=300)
@given(st.sampled_from(SEEDS), st.lists(edits, max_size=4), options, st.binary(max_size=2))
def test_damaged_text_is_read_or_refused(tmp_path_factory, text, changes, chosen, junk):
    for at, cut, scrap in changes:
        at %= len(text) + 1
        text = text[:at] + scrap + text[at + cut * (cut % 3 == 0) :]
    path = tmp_path_factory.getbasetemp() / "damaged.csv"
    path.write_bytes(text.encode() + junk * (len(changes) == 4))
    with warnings.catch_warnings(action="error", category=RuntimeWarning):
        try:
            found = lw.inspect(path, **chosen)
        except lw.LagwiseError:
            return
        assert found.market.times.is_monotonic_increasing
        assert found.market.times.is_unique
        assert not np.isinf(found.market.values).any()


def column(*cells, separator=","):
    rows = (f'2024-01-{day + 10}{separator}"{cell}"\n' for day, cell in enumerate(cells))
    return f"date{separator}A\n{''.join(rows)}"


def test_the_decimal_mark_is_decided_for_the_whole_file(tmp_path):
    assert read(tmp_path, column("1,234", "1,3")).prices[:, 0].tolist() == [1.234, 1.3]
    assert read(tmp_path, column("1,234", "999.5")).prices[:, 0].tolist() == [1234, 999.5]
    assert read(tmp_path, column("1.234", "999,5")).prices[:, 0].tolist() == [1234, 999.5]
    text = 'date,close,volume\n2024-01-10,"1,234","5,000,000"\n'
    assert read(tmp_path, text).prices.tolist() == [[1234]]
    with pytest.raises(lw.DataError, match=r'"A" on 2024-01-12 is "1,5".*one way'):
        read(tmp_path, column("1.5", "1.6", "1,5"))


def test_an_open_decimal_mark_is_asked_for(tmp_path):
    for text in (column("1,234", "1,250"), column("1.234", "999", separator=";")):
        with pytest.raises(lw.DataError, match=r'decimal=","'):
            read(tmp_path, text)
    assert read(tmp_path, column("1,234"), decimal=",").prices.tolist() == [[1.234]]
    assert read(tmp_path, column("1,234"), decimal=".").prices.tolist() == [[1234]]


def test_an_open_order_of_day_and_month_is_asked_for(tmp_path):
    text = "date,A\n01/02/2024,1\n01/03/2024,2\n"
    with pytest.raises(lw.DataError, match=r"day_first=True \(--set data.day_first=true\)"):
        read(tmp_path, text)
    assert read(tmp_path, text, day_first=True).times[1] == pd.Timestamp("2024-03-01")
    assert read(tmp_path, text, day_first=False).times[1] == pd.Timestamp("2024-01-03")


@pytest.mark.parametrize(
    ("cell", "day"),
    [
        *((cell, "2024-03-31") for cell in ("202403", "2024-03", "Mar 2024", "Mar-24", "2024Q1")),
        ("15. März 2024", "2024-03-15"),
        ("15 juil. 2024", "2024-07-15"),
        ("March 3rd, 2024", "2024-03-03"),
        ("07/15/63", "1963-07-15"),
    ],
)
def test_more_forms_of_date(tmp_path, cell, day):
    assert read(tmp_path, f'date,A\n"{cell}",1\n').times[0] == pd.Timestamp(day)


@pytest.mark.parametrize("place", [1, 20, 40])
@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda line: "2023-02-30" + line[10:], "2023-02-30"),
        (lambda line: "2023-0x-01" + line[10:], "2023-0x-01"),
        (lambda line: "15/01/2023" + line[10:], "15/01/2023|2023-0"),
        (lambda line: line.replace(",", ",x", 1), '"AAA" on 2023-'),
        (lambda line: line.rpartition(",")[0], "fewer cells"),
        (lambda line: line.replace(",", ",1,", 1), "more cells"),
    ],
)
def test_a_damaged_row_is_refused_wherever_it_lies(tmp_path, place, damage, words):
    lines = WIDE.to_csv().splitlines()
    lines[place] = damage(lines[place])
    with pytest.raises(lw.DataError, match=words):
        read(tmp_path, "\n".join(lines))


@pytest.mark.parametrize(
    "change",
    [
        lambda head, rows: [head, ",USD,USD,EUR", *rows],
        lambda head, rows: ["Details,Values,,", head, *rows],
        lambda head, rows: ["2024-05-06", "", head, *rows, "Total,1.5,2.5,3.5"],
        lambda head, rows: [head, *rows[:20], head, *rows[20:]],
        lambda head, rows: [f"{line}," for line in (head, *rows)],
        lambda head, rows: [head, *(f"{line}," for line in rows)],
        lambda head, rows: [head.replace("Date", "Päivä"), *(f"{line}," for line in rows)],
        lambda head, rows: [head.partition(",")[2], *rows],
        lambda head, rows: [f",{head}", *(f"{n},{line}" for n, line in enumerate(rows))],
        lambda head, rows: [f"{head},Remarks", *(f"{line},checked" for line in rows)],
        lambda head, rows: (
            ['"' + line.replace(",", ',""', 1).replace("AAA", 'AAA""') + '"' for line in [head]]
            + [f'"{line}"' for line in rows]
        ),
    ],
)
def test_what_surrounds_a_table(tmp_path, change):
    head, *rows = WIDE.to_csv().splitlines()
    assert_holds(read(tmp_path, "\n".join(change(head, rows))), WIDE)


def test_what_is_left_out_is_reported(tmp_path):
    frame = prices(bars=21, freq="D").assign(Empty=np.nan)
    frame[frame.index.day_of_week > 4] = np.nan
    market = read(tmp_path, frame.to_csv() + "Total,1,2,3,\n")
    assert_holds(market, frame.dropna(how="all").drop(columns="Empty"))
    assert market.periods_per_year == 252
    for words in ("Empty", "Total", "6 empty weekend rows"):
        assert words in " ".join(market.notes)


def test_another_encoding_is_asked_for(tmp_path):
    data = WIDE.to_csv().encode("cp1252")
    with pytest.raises(lw.DataError, match='encoding="cp1252"'):
        read(tmp_path, data)
    assert_holds(read(tmp_path, data, encoding="cp1252"), WIDE)


def test_three_decimals_beside_commas_are_plain(tmp_path):
    assert_holds(read(tmp_path, WIDE[["AAA"]].to_csv(float_format="%.3f")), WIDE[["AAA"]])


@pytest.mark.parametrize("options", [{}, {"sep": ";", "decimal": ","}, {"na_rep": "#N/A"}])
def test_every_digit_of_many_columns_is_kept(tmp_path, options):
    frame = prices([f"S{n}" for n in range(70)]) / 7
    frame.iloc[3, 50] = np.nan
    assert_holds(read(tmp_path, frame.to_csv(**options)), frame)
