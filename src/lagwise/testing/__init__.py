"""Checks for plugin authors. Each returns quietly, or raises `CheckFailed` and says why."""

from lagwise.testing.causality import check_causal
from lagwise.testing.detectors import check_detector
from lagwise.testing.failure import CheckFailed
from lagwise.testing.forecasters import check_forecaster

__all__ = ["CheckFailed", "check_causal", "check_detector", "check_forecaster"]
