"""The one loop over books and bars. `Engine.step` runs it on a block of one."""

import numpy as np

from lagwise.kernels import ledger, portfolio, positions, sums
from lagwise.kernels.jit import Bools, Floats, inlined, inner
from lagwise.kernels.layout import (
    CAPPED,
    CHANGES,
    DELAY,
    DONE,
    FILLED,
    FINAL,
    HELD,
    INVESTED,
    ORDERED,
    ORDERS,
    PNL,
    QUEUE,
    TRADES,
    Moves,
    Outlook,
    Policy,
    Quotes,
    Report,
    State,
)
from lagwise.kernels.units import BORROW, EQUITY, FINANCING, GROSS, NET, TURNOVER


@inner
def advance(
    first: int,
    stop: int,
    until: int,
    offset: int,
    targets: Floats,
    given: Bools,
    state: State,
    policy: Policy,
    moves: Moves,
    quotes: Quotes,
    outlook: Outlook | None,
    report: Report,
) -> None:
    """Run books `first` to `stop` until they have done `until` half bars of the block.

    The first half of a bar earns its returns and fills what is due. The second takes the target
    and places the order, which a book with no delay fills at once. `targets` has shape (books,
    bars, slots), or a single book's that all of these share, and starts at bar `offset`, as `given`
    does. Given an `outlook`, they are expected returns. Book 0 is the real one.
    """
    scratch, detailed = state.scratch, report.details.shape[1] > 0
    for number in range(first, stop):
        book, terms, due = state.weights[number], state.terms[number], state.due[number]
        memory, account, held = state.memory[number], state.accounts[number], book[HELD]
        delay, own = int(terms[DELAY]), targets[(number - first) % len(targets)]
        ring, leg, real = max(delay, 1), int(policy.at_open and delay > 0), number == 0
        done = int(memory[DONE])
        row = (moves.first + (done >> 1)) % ring
        for half in range(done, until):
            bar, closing = half >> 1, half & 1
            following = row + 1 if row + 1 < ring else 0
            order = book[QUEUE + row]
            if not closing:
                for item in range(EQUITY):
                    account[item] = 0.0
                if account[EQUITY] > 0.0 and memory[INVESTED]:
                    opening = moves.gaps[bar] if leg else moves.returns[bar]
                    if real:
                        _attribute(held, opening, 1.0, report.pnl, report.details[PNL], bar)
                    if len(moves.rates):
                        ledger.carry(held, account, moves.rates[bar])
                    ledger.earn(held, account, opening, account[BORROW] + account[FINANCING])
            growth = 1.0 + account[NET]
            solvent = account[EQUITY] > 0.0 and growth > 0.0
            if closing and solvent:
                at = bar - offset
                if outlook is None:  # known when compiling, so each kind of plan has its own loop
                    ordered, capped = portfolio.place(
                        book, memory, own[at], given[at], policy, moves, bar, scratch, order
                    )
                else:
                    ordered = given[at]
                    capped = ordered and positions.place(
                        book, memory, terms, due, account, own[at], policy, moves, quotes,
                        outlook, bar, scratch, order,
                    )  # fmt: skip
                due[row] |= ordered
                if len(report.intents):
                    report.ordered[number, bar] = ordered
                    portfolio.after_orders(book, due, ring, row, ring, report.intents[number, bar])
                if real and ordered:
                    report.flags[bar, ORDERED], report.flags[bar, CAPPED] = True, capped
                    if detailed:
                        shown = report.details[ORDERS, bar]
                        portfolio.after_orders(book, due, ring, row, ring, shown)

            if solvent and closing == (delay == 0):
                if real and detailed:
                    sums.scale(held, 1.0, report.details[FILLED, bar])
                if due[row] or (moves.ended and bar == 0):
                    for slot in range(0 if due[row] else len(order)):
                        order[slot] = np.nan
                    waits = ledger.fill(
                        held, account, order, terms, policy, moves, quotes, bar, leg, scratch
                    )
                    due[row] = False
                    if waits and not due[following]:  # a newer order would replace what waits
                        due[following] = True
                        sums.scale(order, 1.0, book[QUEUE + following])
                    if account[TURNOVER]:
                        memory[INVESTED] = 1.0
                        if real and detailed:
                            sums.scale(scratch[CHANGES], growth, report.details[TRADES, bar])
                            sums.scale(scratch[FINAL], 1.0, report.details[FILLED, bar])
                if leg and account[NET] > -1.0:
                    if real:
                        rest, left = moves.rests[bar], 1.0 + account[NET]
                        _attribute(held, rest, left, report.pnl, report.details[PNL], bar)
                    ledger.earn(held, account, moves.rests[bar], 0.0)

            if closing:
                account[EQUITY] *= 1.0 + account[NET]
                report.gross[number, bar], report.net[number, bar] = account[GROSS], account[NET]
                if real:
                    for item in range(EQUITY + 1):
                        report.accounts[bar, item] = account[item]
                    sums.scale(held, 1.0, report.weights[bar])
                row = following
        memory[DONE] = max(memory[DONE], until)


@inlined
def _attribute(
    held: Floats, moves: Floats, growth: float, totals: Floats, by_bar: Floats, bar: int
) -> None:
    for slot in range(sums.whole(held)):
        totals[slot] += growth * held[slot] * moves[slot]
    for slot in range(len(held) if len(by_bar) else 0):
        by_bar[bar, slot] += growth * held[slot] * moves[slot]
