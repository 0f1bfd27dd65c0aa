"""What the compiled loop is handed. An array with no rows stands for something not in use."""

from typing import NamedTuple

from lagwise.kernels.jit import Bools, Codes, Floats, Ints

# The rows of `State.weights`. The queue of orders follows them, and then the tranches.
HELD, WANTED, UNSCALED, NEWER, QUEUE = range(5)
# The columns of `State.terms`, and of `State.memory`.
DELAY, FEE, CAPITAL, PARTICIPATION = range(4)
INVESTED, AGE, SQUARES, WEIGHT, SAMPLES, DONE, FELT = range(MEMORY := 7)
# The layers of `Report.details`, and the columns of `Report.flags`.
PNL, TRADES, ORDERS, FILLED = range(4)
ORDERED, CAPPED = range(2)
# The rows of `State.scratch`.
FINAL, CHANGES, LOWER, UPPER = range(4)


class State(NamedTuple):
    """Everything that the books carry from bar to bar, with a leading axis of books.

    Attributes:
        weights: shape (books, rows, slots), as fractions of equity.
        terms: what sets each book apart.
        memory: `AGE` is the bars since the last target. `SQUARES`, `WEIGHT` and `SAMPLES` make the
            estimate of volatility, or with `FELT` the aversion to risk.
            `DONE` counts the half bars of this block that have been run.
        accounts: of the current bar.
        due: whether each row of the queue holds an order. NaN in an order leaves an asset alone.
    """

    weights: Floats
    terms: Floats
    memory: Floats
    accounts: Floats
    due: Bools
    scratch: Floats


class Policy(NamedTuple):
    """The options of `Sizing` and `Execution` that all books share. 0 or infinity is none."""

    hold: int
    vol_target: float
    decay: float
    vol_floor: float
    vol_warmup: int
    max_leverage: float
    band: float
    max_weight: float
    at_open: bool
    long_only: bool


class Outlook(NamedTuple):
    """What expected returns are weighed against, by bar and slot, as known at that bar's close.

    Attributes:
        volatility: NaN while it is unknown. The other arrays are always finite.
        own: the variance that the common factor leaves. `loadings` are on that factor.
        usual: the value that a bar usually trades.
    """

    volatility: Floats
    own: Floats
    loadings: Floats
    usual: Floats
    vol_target: float


class Quotes(NamedTuple):
    """What trading costs. Row t was known before bar t, and row t + 1 at its close.

    A single row holds throughout.

    Attributes:
        thinness: a trade pays `thinness * sqrt(value)` of its value in impact.
        traded: the value traded in each bar, which no decision may read.
    """

    half_spreads: Floats
    thinness: Floats
    traded: Floats


class Moves(NamedTuple):
    """A block of bars by slot.

    Attributes:
        first: the number of bars before this block.
        returns: 0 where there is none. `gaps` and `rests` split them at the open.
        status: by leg (the close, then the open), bar and slot: who can be filled.
        paused: by leg and bar, whether any listed asset cannot.
        ended: whether an asset is delisted on the first bar.
        pace: bars a year. `stretch` turns the variance of the bar before into that of this one.
        rates: by bar, the borrow fee, the rate of financing and that of cash, all per bar.
        loadings: with `groups`, what neutrality brings to zero. A single row holds throughout.
    """

    first: int
    returns: Floats
    gaps: Floats
    rests: Floats
    status: Codes
    paused: Bools
    ended: bool
    pace: Floats
    stretch: Floats
    rates: Floats
    loadings: Floats
    groups: Ints
    index_slot: int


class Report(NamedTuple):
    """What a block came to: `gross` and `net` by book and bar, and the rest for the real book.

    Attributes:
        weights: held after each close.
        pnl: by slot, a running sum of each asset's part of the gross return.
        details: by layer, bar and slot. `FILLED` is the book just after its fill, before costs.
        intents: for a part of a blend, by book, bar and slot: the book once its orders have filled.
            `ordered` says, by book and bar, whether it placed one.
    """

    gross: Floats
    net: Floats
    accounts: Floats
    weights: Floats
    flags: Bools
    pnl: Floats
    details: Floats
    intents: Floats
    ordered: Bools
