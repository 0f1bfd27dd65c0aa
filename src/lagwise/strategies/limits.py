"""Limits that a strategy's own book could never meet."""

from lagwise.core.errors import OptionError
from lagwise.core.plan import Sizing


def require_both_sides(sizing: Sizing, why: str) -> None:
    """`why` says that the book has one side only. Neutrality would shrink it to nothing."""
    if sizing.neutral is not None:
        raise OptionError(
            f"sizing.neutral needs both long and short positions, but {why}. Leave it out."
        )


def require_room(sizing: Sizing, positions: int) -> None:
    """For a long-only book that invests all its equity, unless a volatility target sizes it."""
    cap = sizing.max_weight
    if cap and not sizing.vol_target and 0 < cap * positions < 1 - 1e-9:
        raise OptionError(
            f"sizing.max_weight is {cap:g}, so the {positions:,} positions of this long-only book "
            f"could hold only {cap * positions:.0%} of equity, and it is to be fully invested. "
            f"Raise the cap to 1/{positions}, or hold more assets."
        )
