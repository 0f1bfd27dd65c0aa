"""Whether one series leads another: by how long, by how much, and how surely."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

Lag = int | pd.Timedelta  # bars, or time for ticks

BPS = 1e4


class Response(NamedTuple):
    """How one series moves after the other has, beyond what its own past says.

    Attributes:
        lag: the delay at which the response is strongest.
        horizon: how long the response is added up for.
        beta: the move over `horizon` that follows a move of 1. Negative is an opposite move.
        low: the lower end of beta's interval, at the pair's level.
        high: the upper end.
        strength: what the two directions are compared by; larger is stronger.
        p_value: the chance of as strong a response where there is none.
    """

    lag: Lag
    horizon: Lag
    beta: float
    low: float
    high: float
    strength: float
    p_value: float


@dataclass(frozen=True, eq=False, repr=False)
class PairLead:
    """What `lw.pair` found. `lag`, `beta`, `interval` and `p_value` are those of `forward`.

    Attributes:
        leader: the series that was asked about as the leader.
        follower: the other one.
        forward: the follower's response to the leader.
        reverse: the leader's response to the follower.
        difference_p_value: the chance of two directions this unequal, if they are equally strong.
        correlations: by `lag`, positive where the leader is earlier: the `correlation`, and the
            band from `low` to `high` that holds it if there is no lead at that lag.
        history: `beta`, `low` and `high` in consecutive periods, by each period's `end`.
        typical_move: the mean size of the leader's move, as a fraction.
        cost_bps: the cost of one trade in the follower, in basis points.
        observations: the bars or ticks that were used.
        alpha: the level of the tests. Intervals and bands cover 1 - alpha.
        title: the market's name.
        notes: what was left out, and what could explain the lead away.
        mirrored: the stronger response is also there with time reversed, as it is where one
            price is merely noisier than the other.
        total_beta: `beta` added over all the lags at which it is significant, if they were tested.
        beta_after_open: what is left of that at the follower's next open, if opens are known.
    """

    leader: str
    follower: str
    forward: Response
    reverse: Response
    difference_p_value: float
    correlations: pd.DataFrame
    history: pd.DataFrame
    typical_move: float
    cost_bps: float
    first: pd.Timestamp
    last: pd.Timestamp
    observations: int
    alpha: float
    title: str
    notes: tuple[str, ...] = ()
    mirrored: bool = False
    total_beta: float | None = None
    beta_after_open: float | None = None

    @property
    def leads(self) -> bool:
        """Whether the lead is significant, and stronger than the reverse."""
        return self._ahead(self.forward, self.reverse)

    @property
    def follows(self) -> bool:
        """Whether it is the other way round."""
        return self._ahead(self.reverse, self.forward)

    @property
    def lag(self) -> Lag:
        return self.forward.lag

    @property
    def beta(self) -> float:
        return self.forward.beta

    @property
    def interval(self) -> tuple[float, float]:
        return self.forward.low, self.forward.high

    @property
    def p_value(self) -> float:
        return self.forward.p_value

    @property
    def reverse_p_value(self) -> float:
        return self.reverse.p_value

    @property
    def catch_up_bps(self) -> float:
        """The size of the follower's move after a typical move of the leader."""
        return BPS * abs(self.total_beta or self.beta) * self.typical_move

    @property
    def reachable_bps(self) -> float:
        """The part of the catch-up that comes after the next open; all of it if there are none."""
        if self.beta_after_open is None:
            return self.catch_up_bps
        left = BPS * self.beta_after_open * math.copysign(self.typical_move, self.beta)
        return min(max(left, 0.0), self.catch_up_bps)

    @property
    def table(self) -> pd.DataFrame:
        """A row for each direction, by its `leader`."""
        names = [self.leader, self.follower]
        frame = pd.DataFrame([self.forward, self.reverse], pd.Index(names, name="leader"))
        frame.insert(0, "follower", names[::-1])
        return frame.drop(columns="strength").assign(leads=[self.leads, self.follows])

    @property
    def digits(self) -> int:
        """The decimals that it takes to show `beta` and tell the ends of its interval apart."""
        return _digits(self.forward)

    @property
    def verdict(self) -> str:
        """The answer in plain words."""
        one, other, there, back = self.leader, self.follower, self.forward, self.reverse
        tests = f"{_p(there.p_value)}; in reverse, {_p(back.p_value)}"
        if self.leads:
            return (
                f"{_led(one, other, there)} ({tests}). {self._size(one, other, there)} {self._pay}"
            )
        if self.follows:
            return (
                f"No: it is the other way round. {_led(other, one, back)} ({_p(back.p_value)}; "
                f"{one} first, {_p(there.p_value)}). {self._size(other, one, back)}"
            )
        if self.mirrored and max(there.p_value, back.p_value) > self.alpha:
            return (
                f"No clear lead. One helps to predict the other ({tests}), but it does so with "
                "time reversed too, as when a price bounces between bid and ask."
            )
        if min(there.p_value, back.p_value) <= self.alpha:
            return (
                f"Neither is clearly ahead: {one} does not predict {other} significantly better "
                f"than {other} predicts {one} ({tests}). {self._size(one, other, there)}"
            )
        return f"No evidence that {one} leads {other} ({tests}). {self._size(one, other, there)}"

    def _ahead(self, this: Response, other: Response) -> bool:
        """Where each predicts the other, chance alone makes one stronger, so that is tested too."""
        contested = other.p_value <= self.alpha or self.mirrored
        clear = not contested or self.difference_p_value <= self.alpha
        return bool(this.p_value <= self.alpha and this.strength > other.strength and clear)

    def _size(self, one: str, other: str, response: Response) -> str:
        beta, low, high = (f"{value:z.{_digits(response)}f}%" for value in response[2:5])
        when = f"over the next {lag_text(response.horizon)}"
        if response.horizon == 1:
            when = "over the next bar" if response.lag == 1 else f"{lag_text(response.lag)} later"
        return (
            f"A 1% move in {one} is followed by {beta} in {other} {when} "
            f"({100 * (1 - self.alpha):g}% interval {low} to {high})."
        )

    @property
    def _pay(self) -> str:
        whole, left, trip = self.catch_up_bps, self.reachable_bps, 2 * self.cost_bps
        size = ",.2f" if whole < 1 else ",.1f"
        part = f", of which {left:{size}} come after the next open" * (left < 0.95 * whole)
        return (
            f"After a typical move, the catch-up is {whole:{size}} bps{part}: "
            f"{'more' if left > trip else 'no more'} than the {trip:,.3g} bps that it costs to "
            "get in and out."
        )


def lag_text(lag: Lag) -> str:
    """As in "2 bars", "15 s" or "250 ms"."""
    if not isinstance(lag, pd.Timedelta):
        return f"{lag:,} bar{'s' * (abs(lag) != 1)}"
    units = (("h", 3600e9), ("min", 60e9), ("s", 1e9), ("ms", 1e6), ("µs", 1e3), ("ns", 1))
    unit, size = next((pair for pair in units if abs(lag.value) >= pair[1]), units[2])
    return f"{lag.value / size:.4g} {unit}"


def _led(one: str, other: str, response: Response) -> str:
    delay = f" by {lag_text(response.lag)}" if response.lag else ""
    return f"{one} leads {other}{delay}{', with a negative sign' * (response.beta < 0)}"


def _p(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {value:.2g}"


def _digits(response: Response) -> int:
    """Enough decimals to tell the ends of the interval apart."""
    width = response.high - response.low
    return min(6, max(2, 1 - math.floor(math.log10(2 * width)))) if 0 < width < math.inf else 2
