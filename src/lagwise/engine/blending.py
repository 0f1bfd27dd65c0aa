"""The desk of a blend: each part trades on paper, and one account holds their mean."""

from dataclasses import replace

import numpy as np

from lagwise.core.arrays import Bools, Floats, widened
from lagwise.core.blend import REST, Blend
from lagwise.core.plan import Plan
from lagwise.core.signals import decision_of
from lagwise.engine.books import Books
from lagwise.engine.costs import Trailing
from lagwise.engine.crew import ALONE, Crew
from lagwise.engine.desk import Desk
from lagwise.engine.outcome import Outcome
from lagwise.engine.roster import Block
from lagwise.engine.studies.readings import Readings

RISK_SPAN = 126  # bars in the average of a part's squared returns
RISK_WARMUP = 21  # until every part has earned or lost on so many, shares are taken as given


class BlendDesk:
    """Each book of the account follows the book of the same role in every part."""

    def __init__(self, plan: Plan, blend: Blend, volume: bool, detailed: bool) -> None:
        self.plan, self.ruined, self._blend, self._detailed = plan, False, blend, detailed
        self.books = Books(plan, volume, detailed)
        self._desks = [
            Desk(replace(plan, strategy=part.strategy, sizing=part.sizing), volume, False, True)
            for part in blend.parts.values()
        ]
        self.is_compiled = all(desk.is_compiled for desk in self._desks)
        self._shares = np.array([part.share for part in blend.parts.values()])
        size = len(self._desks) * len(self.books.all)
        self._variances, self._samples = Trailing(RISK_SPAN), np.zeros((1, size))
        self._last_shares = np.tile(
            self._shares / self._shares.sum(), (1 + plan.execution.delay, 1)
        )
        self._held: Floats = np.zeros((len(self._desks) + 1, 1, 0))

    def trade(self, block: Block, readings: tuple[Readings, ...], crew: Crew = ALONE) -> Outcome:
        books, parts, rest = self.books, [], readings
        for desk in self._desks:
            count = len(desk.plan.studies)
            parts.append(desk.trade(block, rest[:count], crew))
            rest = rest[count:]
        books.open(block, crew)
        before, rows = books.held(0).copy(), slice(0, len(block))
        own = [self._followed(part) for part in parts]
        gross = np.array([p.report.gross[mine] for p, mine in zip(parts, own, strict=True)])
        shares, said = self._shares_by(gross), []
        for book in range(len(books.all)):
            targets, given = np.zeros(block.moves.shape), np.zeros(len(block), bool)
            for part, mine, share in zip(parts, own, shares[:, book], strict=True):
                targets += share[:, None] * part.report.intents[mine[book]]
                given |= part.report.ordered[mine[book]]
            books.run(range(book, book + 1), targets[None], given, rows)
            if book == 0 and self._detailed:
                said = [
                    decision_of(row, block.names, block.index, False) if is_given else None
                    for row, is_given in zip(targets, given.tolist(), strict=True)
                ]
        dropped = [dropped for part in parts for dropped in part.dropped]
        shuffled = any(part.shuffled for part in parts)
        outcome = Outcome(self.plan, block, readings, books, before, dropped, [*said], [], shuffled)
        outcome.parts = self._attributed(parts, gross[:, 0], shares[:, 0].T)
        self.ruined = outcome.ruined
        return outcome

    def _followed(self, part: Outcome) -> list[int]:
        """For each book of the account, the part's. A part with no placebo lends its real book."""
        draws, shared = part.books.having("placebo"), len(self.books.all) - self.plan.placebo
        return [*range(shared), *(draws if part.shuffled else [0] * len(draws))]

    def _shares_by(self, gross: Floats) -> Floats:
        """By part, book and bar, as known at each close. They sum to 1 over the parts."""
        shares = np.broadcast_to(self._shares[:, None, None], gross.shape)
        if self._blend.equal_risk:
            by_bar = np.ascontiguousarray(gross.reshape(-1, gross.shape[2]).T)
            variances = self._variances.update(np.where(by_bar != 0, by_bar**2, np.nan))[1:]
            samples = self._samples + (by_bar != 0).cumsum(axis=0)
            self._samples = samples[-1:]
            warm: Bools = np.all(samples.T.reshape(gross.shape) >= RISK_WARMUP, axis=0)
            shares = shares / np.where(warm, np.sqrt(variances.T.reshape(gross.shape)), 1.0)
        return np.asarray(shares / sum(shares[1:], shares[0]))

    def _attributed(self, parts: list[Outcome], gross: Floats, shares: Floats) -> dict[str, Floats]:
        """Each part's return on paper, times its share and the scale at which the account held."""
        bars, slots = self.books.report.weights.shape
        books = np.array([*(part.report.weights for part in parts), self.books.report.weights])
        held = np.concatenate([widened(self._held, slots), books], axis=1)
        shares = np.concatenate([self._last_shares, shares])
        self._held, self._last_shares = held[:, -1:], shares[bars:]
        mean = sum(shares[:bars, [n]] * held[n, :-1] for n in range(len(parts)))
        size = np.square(mean).sum(axis=1)
        scale = np.divide(
            (mean * held[-1, :-1]).sum(axis=1), size, np.ones(bars), where=size > 1e-24
        )
        earned = dict(zip(self._blend.parts, gross * shares[:bars].T * scale, strict=True))
        return earned | {REST: self.books.report.gross[0] - sum(earned.values())}
