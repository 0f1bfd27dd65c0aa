"""What values tell of columns whose names do not. This only refuses, or words a suggestion."""

from itertools import combinations

import numpy as np

from lagwise.core.arrays import Floats
from lagwise.core.errors import DataError, some
from lagwise.data.options import DataOptions, setting
from lagwise.data.reading import dates
from lagwise.data.reading.numbers import Cells, Spelling, are_numbers, matches, to_numbers


def which_column(labels: list[str], likely: str | None = None) -> DataError:
    return DataError(
        f"Its columns are fields, not assets: {some(labels, 12)}. Say which one is the close, "
        f"or the return, with {setting('column', likely or '...')}. If they are assets after all, "
        f"set {setting('layout', 'wide')}."
    )


def names_that_fit(
    columns: list[Cells], date: int, spelling: Spelling, options: DataOptions
) -> str | None:
    """`data.names` for a table without a header, if its cells show what its columns are."""
    names = {date: "date"}
    for place, column in enumerate(columns):
        if place == date + 1 and matches(column, f"(?i:{dates.CLOCK})").all():
            names[place] = "time"
        elif place != date and not are_numbers(column).any():
            names[place] = "other" if "asset" in names.values() else "asset"
    places = [place for place in range(len(columns)) if place not in names]
    if len(places) == 1:
        names[places[0]] = "close" if options.kind == "prices" else "return"
    elif len(places) >= 4:
        times = dates.to_stamps(columns[date], options.day_first, options.date_format).local
        numbers = [to_numbers(columns[place], spelling, lambda _: "A cell")[0] for place in places]
        values = np.column_stack(numbers)[:: 1 if times[0] <= times[-1] else -1]
        names |= dict(zip(places, _bar_fields(values), strict=False))
    if not set(places) & set(names):
        return None
    return ",".join(names[place] for place in range(max(set(places) & set(names)) + 1))


def _bar_fields(values: Floats) -> list[str]:
    """The names of the first columns, if they are a bar's four prices and perhaps its volume."""
    four = values[(values[:, :4] > 0).all(axis=1), :4]
    usual = (four[:, 1] == four.max(axis=1)) & (four[:, 2] == four.min(axis=1))
    if len(four) and usual.mean() > 0.9 and np.median(four[:, 1] / four[:, 2]) < 1.3:
        fields = ["open", "high", "low", "close"]
    elif (close := _close_of_four(four)) is not None:
        fields, order = ["open"] * 4, np.argsort(four.mean(axis=0))
        fields[order[0]], fields[order[3]], fields[close] = "low", "high", "close"
    else:
        return []
    logs = np.log(values[(values[:, :5] > 0).all(axis=1), :5])
    if values.shape[1] > 4 and len(logs) > 2:
        moves = np.diff(logs[:, [fields.index("close"), 4]], axis=0)
        if np.median(np.abs(moves[:, 1] - moves[:, 0])) < 0.9 * np.median(np.abs(moves[:, 0])):
            return []  # a fifth price, which may be the adjusted close
    return [*fields, "volume"]


def require_assets(labels: list[str], values: Floats) -> None:
    """Refuse columns that behave as one asset's fields, whatever language their names are in."""
    columns = values.T[:, None]
    above = (columns > columns.transpose(1, 0, 2)).mean(axis=2)
    far = (columns > 1.3 * columns.transpose(1, 0, 2).clip(max=1e100)).mean(axis=2) > 0.5
    crossing, far = (np.minimum(above, above.T) > 0.05).tolist(), (far | far.T).tolist()
    for first in range(len(labels) - 3):
        for others in combinations(range(first + 1, min(first + 6, len(labels))), 3):
            pairs = list(combinations(places := [first, *others], 2))
            # A cheap first test: one asset's prices stay close, and only its open and close cross.
            if any(far[a][b] for a, b in pairs) or sum(crossing[a][b] for a, b in pairs) > 1:
                continue
            if (close := _close_of_four(values[:, places])) is not None:
                raise which_column(labels, labels[places[close]])
            if len(labels) <= 6 and _in_step([labels[p] for p in places], values[:, places]):
                raise which_column(labels)
    volumes = [is_volume(column) for column in values.T]
    if 0 < sum(volumes) < len(labels) <= 8:
        raise which_column(labels, labels[volumes.index(False)] if len(labels) == 2 else None)


def _in_step(labels: list[str], four: Floats) -> bool:
    """Whether four columns, called by words rather than tickers, make the very same moves."""
    if any(len(label) < 2 or label.isupper() or not label[-1].isalpha() for label in labels):
        return False
    moves = np.diff(np.log(four[((four > 0) & np.isfinite(four)).all(axis=1)]), axis=0)
    if len(moves) < 10 or moves.std(axis=0).min() < 1e-4:
        return False
    return bool(np.corrcoef(moves.T).min() > 0.99)


def is_volume(column: Floats) -> bool:
    """Large whole numbers that change by a sixth on a typical bar."""
    column = column[(column > 0) & (column < 1e100)]
    if len(column) < 5 or np.median(column) < 100 or (column % 1).any():
        return False
    return bool(np.median(np.abs(np.diff(np.log(column)))) > 0.17)


def _close_of_four(four: Floats) -> int | None:
    """If these are an open, a high, a low and a close, in some order: the place of the close.

    Two must lie between the others on nearly every bar. Separate assets may happen to, but they
    drift through that range, where an open and a close swing across it and follow each other.
    """
    four = four[((four > 1e-100) & (four < 1e100)).all(axis=1)]
    if len(four) < 10:
        return None
    low, one, two, high = np.argsort(four.mean(axis=0)).tolist()
    inner, floor, ceiling = four[:, [one, two]], four[:, [low]], four[:, [high]]
    if ((inner >= floor) & (inner <= ceiling)).mean() < 0.98 or np.median(ceiling / floor) > 1.3:
        return None
    level = (inner - floor) / np.where(ceiling > floor, ceiling - floor, np.inf)
    swing = np.abs(np.diff(level, axis=0)).mean(axis=0).min()
    # An open lies nearer to the close before it than a close does to the open before it.
    leaps = np.abs(inner[1:] - inner[:-1, ::-1]).mean(axis=0)
    nearness = leaps.min() / (leaps.max() or 1)
    swings = swing > 0.2 and (len(four) >= 60 or nearness < 0.6)  # chance does more with few bars
    if not (swings or (nearness < 0.15 and swing > 0.02)):
        return None
    return int(two if leaps[0] < leaps[1] else one)
