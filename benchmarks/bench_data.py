"""Reading files, beside pandas. Ours also checks the data and computes returns."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

import lagwise as lw
from benchmarks.harness import Case, returns
from lagwise.data.quality.checks import findings


def prices(assets, bars):
    return 100 * (1 + returns(assets, bars)).cumprod()


def write(frame, path):
    """Arrow writes in seconds what takes pandas a minute."""
    table = pa.Table.from_pandas(frame.reset_index(), preserve_index=False)
    if frame.index.is_normalized:
        table = table.set_column(0, "date", table[0].cast(pa.date32()))
    else:
        table = table.set_column(0, "date", table[0].cast(pa.timestamp("s")))
    pyarrow.csv.write_csv(table, path, pyarrow.csv.WriteOptions(quoting_style="none"))
    return path


def read_csv(path, **options):
    return pd.read_csv(path, index_col=0, parse_dates=True, **options)


def why(text):
    return lambda _: text


FIXED = why("finding the layout and checking it cost a few ms a file; pandas is told the layout")
TEXT = why("Arrow parses about as fast as pandas; the rest is checks, rows and returns")


def reading(job, size, path, peer, theirs, **more):
    return Case(job, size, lambda: lw.read_market(path), peer, lambda: theirs(path), **more)


def cases():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for assets, bars in ((14, 500), (500, 8_000), (5_000, 8_000), (33, 45_000)):
            path = write(prices(assets, bars).round(2), folder / "wide.csv")
            size = f"{assets:,} x {bars:,}"
            note = FIXED if assets < 20 else TEXT
            yield reading("wide CSV", size, path, "pandas.read_csv", read_csv, note=note)

        frame, size = prices(500, 8_000), "500 x 8,000"
        path = write(frame, folder / "digits.csv")
        yield reading("wide CSV, 17 digits", size, path, "pandas.read_csv", read_csv, note=TEXT)
        frame.to_parquet(path := folder / "wide.parquet")
        yield reading(
            *("wide Parquet", size, path, "pandas.read_parquet, pct_change"),
            lambda path: pd.read_parquet(path).pct_change(fill_method=None),
            note=why("two thirds is Arrow's decoding, which both use"),
        )
        yield Case(
            *("Market.from_prices", size, lambda: lw.Market.from_prices(frame)),
            *("pandas pct_change", lambda: frame.pct_change(fill_method=None)),
            note=why("bound by memory: it also copies the prices into rows and checks every one"),
        )
        market = lw.Market.from_prices(frame)
        yield Case(
            "findings", size, lambda: findings(market), "one DataFrame.corr", market.returns.corr
        )
        yield Case("iterating over bars", size, lambda: sum(1 for _ in market))

        frame, size = prices(500, 5_000).round(2), "500 x 5,000"
        rows = frame.melt(var_name="asset", value_name="close", ignore_index=False)
        yield reading(
            *("long CSV", size, write(rows, folder / "long.csv"), "pandas.read_csv, pivot"),
            lambda path: read_csv(path).pivot(columns="asset", values="close"),
            note=why("its cells are read as text first, so that NA and 007 stay names"),
        )
        (folder / "bars").mkdir()
        volume = np.random.default_rng(0).integers(1_000, 9_000_000, len(frame))
        for asset, close in frame.iloc[:, :100].items():
            fields = dict.fromkeys(("Open", "High", "Low", "Close", "Adj Close"), close)
            write(pd.DataFrame(fields).assign(Volume=volume), folder / "bars" / f"{asset}.csv")
        yield reading(
            *("folder of OHLCV files", "100 x 5,000", folder / "bars", "pandas.read_csv, concat"),
            lambda path: pd.concat({p: read_csv(p)["Adj Close"] for p in path.iterdir()}, axis=1),
            note=FIXED,
        )

        path = write(frame, folder / "usual.csv")
        ours = [Path(sys.executable).with_name("lagwise"), "inspect", path]
        script = f"import pandas; print(pandas.read_csv({str(path)!r}, index_col=0).describe())"
        theirs = [sys.executable, "-c", script]
        yield Case(
            *(
                "lagwise inspect",
                size,
                lambda: subprocess.run(ours, check=True, capture_output=True),
            ),
            "a script: read_csv, describe",
            lambda: subprocess.run(theirs, check=True, capture_output=True),
            wall=True,
            note=why("both wait mostly for imports; ours also looks for faults"),
        )
