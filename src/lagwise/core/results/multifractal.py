"""What a study of multifractality against hierarchy found."""

from dataclasses import dataclass

import pandas as pd

LEVEL = 0.05


@dataclass(frozen=True, eq=False, repr=False)
class Multifractality:
    """Delta H = H(1) - H(2) and hierarchical order, by asset, by group and over time.

    A group is named by (`grouping`, `group`). The grouping "overall" has the groups "all",
    "multifractal" and, after a bootstrap, "validated"; the others are "sector" and "cluster".

    Attributes:
        assets: by asset, the columns of `lw.hurst` with its threshold; `order` and `cluster`; and
            where they were asked for, `sector` and the columns of the bootstrap.
        by_order: by group and order, the count of `assets`, their `mean` delta H, and its
            standard `error`.
        trends: by group, the count of `assets`; the `correlation`, `slope`, `slope_error` and
            `intercept` of delta H on order; `p_value`, which allows for the likeness of
            neighbours in the tree, and `p_t_test`, which does not.
        rolling: by each window's last bar, `assets`, `clusters`, `mean_correlation`, `mean_order`
            and `mean_delta`. Empty if the data is too short.
        times: the bars that were studied.
        window: bars in a rolling window.
        notes: what was left out or filled in.
        name: what reports call the market.
    """

    assets: pd.DataFrame
    by_order: pd.DataFrame
    trends: pd.DataFrame
    rolling: pd.DataFrame
    times: pd.DatetimeIndex
    window: int
    notes: tuple[str, ...] = ()
    name: str = "market"

    @property
    def verdict(self) -> str:
        """The findings in plain words."""
        return " ".join([self._scaling(), *self._shuffles(), self._trend()])

    def _scaling(self) -> str:
        return (
            f"In {self.assets['multifractal'].sum():,} of {len(self.assets):,} assets, delta H "
            f"(median {self.assets['delta'].median():z.3f}) is above what fractional Brownian "
            f"motion gives ({self.assets['threshold'].median():.3f}); fat tails alone can do that."
        )

    def _shuffles(self) -> list[str]:
        if "p_shuffle" not in self.assets:
            return []
        count = (self.assets["p_shuffle"] <= LEVEL).sum()
        return [
            f"In {count:,} it is significantly above that of their own shuffled returns, "
            f"where chance would give up to {LEVEL * len(self.assets):,.0f}."
        ]

    def _trend(self) -> str:
        correlation, p, p_t_test = self.trends[["correlation", "p_value", "p_t_test"]].iloc[0]
        if pd.isna(p):
            return "Orders or exponents do not vary, so no trend can be tested."
        naive = f"; {p_t_test:.2g} if assets were independent" if p_t_test <= LEVEL < p else ""
        figures = f"(correlation {correlation:z.2f}, p = {p:.2g}{naive})"
        if p > LEVEL:
            return f"There is no evidence that delta H changes with hierarchical order {figures}."
        direction = "rises" if correlation > 0 else "falls"
        return f"Delta H {direction} with hierarchical order {figures}."
