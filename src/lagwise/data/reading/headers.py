"""Which column holds the dates, and what the rows above the data call the others."""

import re
from itertools import filterfalse, pairwise
from typing import NamedTuple

from lagwise.core.errors import DataError, OptionError, suggest
from lagwise.data.options import setting
from lagwise.data.reading import dates
from lagwise.data.reading.delimited import Row
from lagwise.data.reading.numbers import are_missing, are_numbers, matches, strings
from lagwise.data.reading.vocabulary import FIELDS, PRICES, named, role

FEW_COLUMNS = 100  # past this, a name such as LOW, DAY or RIC is a ticker
_DIGIT = re.compile(r"\d")


class Header(NamedTuple):
    """The names of columns.

    Attributes:
        owners: where `labels` are fields, such as Close, the asset that each column belongs to.
        top: the place of the header's first row among the rows that it was found in.
    """

    labels: list[str]
    owners: list[str] | None = None
    top: int = 0


def place_of(wanted: str, labels: list[str], option: str) -> int:
    """The column that an option names, in any letter case."""
    for spell in (str, str.casefold):
        if spell(wanted.strip()) in (spelt := [spell(label) for label in labels]):
            return spelt.index(spell(wanted.strip()))
    hint = suggest(wanted, set(labels) - {""}, most=12)
    raise OptionError(f'data.{option} is "{wanted}", which is not a column. {hint}')


def find_dates(
    rows: list[Row], wanted: str | None, form: str | None = None
) -> tuple[int, str] | None:
    """The column of dates among a table's first rows, and the pattern that its dates match."""
    width = max(map(len, rows), default=0)
    places = list(range(width)) if width <= FEW_COLUMNS else [0, 1, 2, 3, width - 2, width - 1]
    if wanted is not None:
        has = [row for row in rows if wanted.casefold() in map(str.casefold, row)]
        places = [place_of(wanted, has[0] if has else max(rows, key=len), "date_column")]
    found = []
    for place in places:
        cells = [row[place] for row in rows if place < len(row)]
        words = [*filterfalse(_DIGIT.search, cells), *filter(is_date_label, cells[:10])]
        digits = strings(list(filter(_DIGIT.search, cells))[-20:])
        called = wanted is not None or bool(named(words, "date", "time"))
        called = called or any(re.search("date|time", word, re.I) for word in words[:20])
        numeric = f"{dates.COMPACT}|{dates.DIGITS}"
        own = f"{dates.pattern_of(form)}(?:[ T_].*)?" if form else dates.DIGITS
        # A bare number is a date only where its name or its place says so.
        for sure, pattern, trusted in (
            (2, dates.WRITTEN, True),
            (1, dates.COMPACT, called or place == 0),
            (0, dates.COUNTED, called or (place == 0 and "" in words)),
            (0, own, called or (form is not None and place < 3)),
        ):
            count = int(matches(digits, pattern).sum()) if trusted else 0
            if count and count >= (0.1 if sure == 2 else 0.4) * len(digits):
                written = sure == 2 and not matches(digits[-1:], numeric).any()
                full = dates.WRITTEN if written else f"{numeric}|{dates.WRITTEN}"
                rank = (count * (1 + sure) * (1 + called), -place)
                found.append((rank, place, f"{own}|{full}" if form else full))
        if found and max(found)[0][0] == 20 * 3 * 2:  # no later column can outrank it
            break
    return max(found)[1:] if found else None


def no_dates(first: Row) -> DataError:
    shown = " | ".join(cell[:30] for cell in first[:6])
    return DataError(
        f'No row has a date and numbers; the first is "{shown}". Dates must run down one column. '
        f"Name it with {setting('date_column')}, its form with {setting('date_format')}, or the "
        f"separator with {setting('separator')}."
    )


def block_starts(rows: list[Row]) -> list[int]:
    """Where blocks of columns start, if each has dates of its own, as a terminal exports them."""
    for row, below, further in zip(rows[:20], rows[1:], rows[2:], strict=False):
        if sum(map(bool, row)) > 1 and all(cell[-1:].isdigit() for cell in row[:4]):
            continue  # data
        places = [place for place, cell in enumerate(row[:-1]) if is_date_label(cell)]
        if len({_unnumbered(row[place]) for place in places}) != 1:
            # With no header, a title stands above each column of dates.
            places = [place for place, cell in enumerate(row) if cell]
            under = strings("".join(r[p : p + 1]) for r in (below, further) for p in places[:2])
            if not matches(under, dates.WRITTEN).all():
                continue
        steps = {after - before for before, after in pairwise(places)}
        if len(steps) == 1 and max(2, len(row) - places[-1] - 1) <= min(steps):
            return places
    return []


def is_date_label(label: str) -> bool:
    return label[:1].isalpha() and role(_unnumbered(label)) == "date"


def _unnumbered(label: str) -> str:
    """Writers number the names that repeat: Date, Date.1, Date2."""
    return label.rstrip("0123456789._ ")


def is_numeric(row: Row, date: int) -> bool:
    """Whether a row has numbers, as a row of data would."""
    cells = strings([cell for place, cell in enumerate(row[:FEW_COLUMNS]) if place != date])
    numbers = int(are_numbers(cells).sum())
    return numbers > 0 and 2 * numbers >= int((~are_missing(cells)).sum())


def find_header(rows: list[Row], date: int, width: int, trailing: bool) -> Header | None:
    """The header among the rows above a table, which may also be titles, groups and units.

    `trailing` says that the rows of data end in an empty cell.
    """
    if date == 0 and not trailing:  # some writers, such as R, put no cell above the dates
        rows = [["", *r] if len(r) == width - 1 and r[0] and not role(r[0]) else r for r in rows]
    ranks = {}
    for place in range(max(len(rows) - 8, 0), len(rows)):
        row = (rows[place] + [""] * width)[:width]
        names = {cell for at, cell in enumerate(row) if at != date and cell}
        called = role(row[date]) in ("date", "time", "asset")
        words = not is_numeric(row, date)
        # Assets may be called 10107 or 0.25, but then the row does not start with a broken date.
        if names and (words or called or not row[date] or all(map(str.isdigit, names))):
            filled = sum(map(bool, row)) + (not row[date])
            full = 2 * filled > width and not any(rows[place][width:])
            ranks[place] = (full, called, words, len(names), -place if called else place)
    if not ranks:
        return None
    near = sorted(ranks)[-4:]
    levels = [(rows[place] + [""] * width)[:width] for place in near]
    if split := by_field(levels, date):
        return split._replace(top=near[split.top])
    top = max(ranks, key=ranks.__getitem__)
    return Header((rows[top] + [""] * width)[:width], None, top)


def by_field(levels: list[Row], date: int | None) -> Header | None:
    """A header of two levels, one of fields and one of assets, in either order."""
    data = [place for place in range(len(levels[0])) if place != date]
    for at, level in reversed(list(enumerate(levels))):
        fields = _spread(level, date)
        roles = [role(fields[place]) for place in data]
        if 2 * sum(r in FIELDS for r in roles) <= len(data) or not {*PRICES, "return"} & {*roles}:
            continue
        repeats = len({fields[place] for place in data}) < len(data)
        for other, names in sorted(enumerate(levels), key=lambda pair: abs(pair[0] - at)):
            owners = _spread(names, date)
            pairs = [(fields[p], owners[p]) for p in data if level[p] or names[p]]
            said = repeats or date is None or role(names[date]) == "asset"
            assets = all(owner for _, owner in pairs) and owners != fields
            assets &= not all(role(owner) in FIELDS for _, owner in pairs)
            if said and assets and len(set(pairs)) == len(pairs):
                kept = [p == date or bool(level[p] or names[p]) for p in range(len(level))]
                fields = [field if keep else "" for field, keep in zip(fields, kept, strict=True)]
                return Header(fields, owners, min(at, other))
    return None


def by_suffix(labels: list[str]) -> Header | None:
    """Two levels that were flattened into one: AAPL_Close, Close_AAPL or ('Close', 'AAPL')."""
    field = r"(?P<field>(?:adj(?:usted)?[ _.]?)?close|adjusted|open|high|low|volume)"
    forms = (rf"(?P<owner>.+?)[ _.:|-]+{field}", rf"{field}[ _.:|-]+(?P<owner>.+)")
    if labels and role(labels[0]) in FIELDS:  # as Trade Close is
        return None
    for form in forms:
        found = []
        for label in labels:
            if not (
                parts := re.fullmatch(form, re.sub(r"^\('|'\)$|',(?= )|(?<= )'", "", label), re.I)
            ):
                break
            found.append(parts)
        else:
            fields, owners = ([parts[name] for parts in found] for name in ("field", "owner"))
            priced = {owners[place] for place in named(fields, *PRICES)}
            if len(set(fields)) > 1 and priced == set(owners) and not role(owners[0]):
                return Header(fields, owners)
    return None


def _spread(level: Row, date: int | None) -> Row:
    """A merged cell stands for the empty ones after it."""
    cells = ["" if place == date else cell for place, cell in enumerate(level)]
    for place in range(1, len(cells)):
        cells[place] = cells[place] or cells[place - 1]
    return cells
