"""Forecast each asset from the assets that lead it, for many shuffles of one matrix."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lagwise.kernels.jit import Bools, Floats, Ints, inner, kernel
from lagwise.kernels.lanes import STRIP, load_strip, store, strip_of

Places = NDArray[np.uint32]

ROUNDING = 1e-14  # forecasts whose sizes add up to no more than this are none


class Leads(NamedTuple):
    """A matrix's leads as terms, each of which weighs one past return of one leader.

    A lag between two bars is split into two terms.

    Attributes:
        starts: follower j's terms are `starts[j]` up to `starts[j + 1]`, longest lag first.
        lags: the lead's lag, rounded down.
        counted: how many of its follower's leads end at or before this term.
        backs: how many bars before the one that is forecast the leader's return lies.
        reach: the largest of those.
    """

    starts: Ints
    lags: Places
    counted: Places
    leaders: Places
    backs: Places
    weights: Floats
    reach: int

    def of_own_past(self) -> "Leads":
        """Each follower leads itself, at its leaders' lags."""
        followers = np.arange(len(self.starts) - 1, dtype=np.uint32).repeat(np.diff(self.starts))
        return self._replace(leaders=followers, weights=np.abs(self.weights))


@kernel
def list_leads(matrix: Floats, opposed: Bools, longest: int) -> Leads:
    """Those of 1 to `longest` bars. `opposed` may be empty."""
    n, room = len(matrix), 0
    for j in range(n):
        for i in range(n):
            room += 2 * (matrix[j, i] <= -1)
    starts, weights = np.empty(n + 1, np.int64), np.empty(room)
    lags, counted = np.empty(room, np.uint32), np.empty(room, np.uint32)
    leaders, backs = np.empty(room, np.uint32), np.empty(room, np.uint32)
    found, ordered = np.empty(n + 1, np.uint32), np.empty(n, np.uint32)
    ranks, term, reach = np.empty(longest + 1, np.uint32), 0, 0
    for j in range(n):
        row, starts[j] = matrix[j], term
        for lead in range(_find_leaders(row, longest, found, ranks, ordered)):
            i, at = ordered[lead], np.uint64(term)
            whole, sign = int(-row[i]), -1.0 if len(opposed) and opposed[j, i] else 1.0
            part = -row[i] - whole
            lags[at], counted[at], leaders[at], backs[at] = whole, lead + 1, i, whole
            weights[at] = sign * (1.0 - part)
            if part:
                at += np.uint64(1)
                lags[at], counted[at], leaders[at], backs[at] = whole, lead + 1, i, whole + 1
                weights[at] = sign * part
            term, reach = term + 1 + (part > 0), backs[at] if backs[at] > reach else reach
    starts[n] = term
    return Leads(starts, lags, counted, leaders, backs, weights[:term], reach)


@inner
def _find_leaders(row: Floats, longest: int, found: Places, ranks: Places, ordered: Places) -> int:
    """Put a follower's leaders in `ordered`, longest lag first, by a counting sort."""
    count = most = 0
    for i in range(len(row)):
        found[np.uint64(count)] = i
        count += row[i] <= -1
    kept = 0
    for lead in range(count):
        i = found[lead]
        if -row[i] <= longest:
            found[np.uint64(kept)], whole = i, int(-row[i])
            kept, most = kept + 1, whole if whole > most else most
    for lag in range(most + 1):
        ranks[lag] = 0
    for lead in range(kept):
        ranks[np.uint32(-row[found[lead]]) - np.uint64(1)] += 1
    for lag in range(most - 1, 0, -1):  # now, how many lags are longer
        ranks[lag - 1] += ranks[lag]
    for lead in range(kept):
        rank = np.uint32(-row[found[lead]])
        ordered[ranks[rank]] = found[lead]
        ranks[rank] += 1
    return kept


@kernel
def holders(sources: Ints) -> Places:
    """By slot and book, the slot that gets what was found about that one."""
    held = np.empty((sources.shape[1], len(sources)), np.uint32)
    for book in range(len(sources)):
        for slot in range(sources.shape[1]):
            held[np.uint64(sources[book, slot]), book] = slot
    return held


@kernel
def forecast(
    leads: Leads, returns: Floats, slots: Ints, held: Places, first: int, last: int
) -> tuple[Ints, Floats]:
    """The slots that have a leader; and by those and by book, the sum of their forecasts.

    For each h from `first` to `last` bars on, the forecast is the mean, over the leaders with a lag
    of h or more, of their return `lag - h` bars before the last row of `returns`.
    """
    n, books = len(slots), held.shape[1]
    width, bars = -(-books // STRIP) * STRIP, leads.reach - first + 1
    # In the matrix's order, with books innermost, each term is one short vector operation.
    past = np.empty((bars if bars > 0 else 0, n, width))
    for back in range(bars):
        row = returns[len(returns) - 1 - back]
        for i in range(n):
            slot = np.uint64(slots[i])
            for book in range(books):
                past[back, i, book] = row[held[slot, book]]
            for book in range(np.uint64(books), np.uint64(width)):
                past[back, i, book] = 0.0
    led, sums, count = np.empty(n, np.int64), np.empty((n, width)), 0
    for j in range(n):
        start, stop, ahead = np.uint64(leads.starts[j]), np.uint64(leads.starts[j + 1]), first
        while ahead <= last:
            while stop > start and leads.lags[stop - np.uint64(1)] < ahead:
                stop -= np.uint64(1)
            if stop == start:
                break
            share = strip_of(1.0 / leads.counted[stop - np.uint64(1)])
            for book in range(0, width, STRIP):
                total, at = strip_of(0.0), count * width + book
                for term in range(start, stop):
                    place = (leads.backs[term] - ahead) * n + leads.leaders[term]
                    returned = load_strip(past, place * width + book)
                    total = total + strip_of(leads.weights[term]) * returned
                before = load_strip(sums, at) if ahead > first else strip_of(0.0)
                store(sums, at, before + share * total)
            ahead += 1
        led[count] = slots[j]
        count += ahead > first
    return led[:count], sums[:count]


@kernel
def fill_books(
    led: Ints, forecasts: Floats, held: Places, neutral: bool, hedge: int, close: int, out: Floats
) -> None:
    """Scale each book's forecasts to a gross exposure of 1, in `out[book, close]`, by slot."""
    books = len(out)
    mean, gross = np.zeros(books), np.zeros(books)
    for j in range(len(led) if neutral else 0):
        for book in range(books):
            mean[book] += forecasts[j, book] / len(led)
    for j in range(len(led)):
        for book in range(books):
            forecasts[j, book] -= mean[book]
            gross[book] += abs(forecasts[j, book])
    for book in range(books):
        weights, scale, net = out[book, close], 1.0 / gross[book], 0.0
        for j in range(len(led) if gross[book] > ROUNDING else 0):
            weights[held[np.uint64(led[j]), book]] = weight = forecasts[j, book] * scale
            net += weight
        if hedge >= 0:
            weights[hedge] = -net
