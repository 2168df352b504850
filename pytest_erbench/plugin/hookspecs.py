"""Hooks that a conftest.py or another plugin may implement."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from ..problems.conditions import Axis


@pytest.hookspec
def pytest_erbench_regressors(config: pytest.Config) -> Mapping[str, str] | None:
    """Return names for `--regressor`, each with its spec, such as `{"mine": "mymodule:MySR"}`."""


@pytest.hookspec
def pytest_erbench_axes(config: pytest.Config) -> Sequence[Axis] | None:
    """Return more axes for `--erbench-axis`."""
