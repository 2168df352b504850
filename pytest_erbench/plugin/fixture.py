"""The `erbench` fixture and its marker. Every pytest run loads this, so it imports late."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from ..engine.dataset import Dataset

_EXAMPLE = '@pytest.mark.erbench(suite="smoke")'


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "erbench" not in metafunc.fixturenames:
        return
    marker = metafunc.definition.get_closest_marker("erbench")
    if marker is None:  # the fixture may be the user's own; if it is ours, it says what is missing
        return
    from ..engine.dataset import choose_cases
    from ..errors import UsageError
    from .configuration import axes_of

    try:
        if len(marker.args) + ("suite" in marker.kwargs) > 1:
            raise UsageError(f"give the suite once, and the rest by keyword, as in {_EXAMPLE}.")
        keywords = {"suite": next(iter(marker.args), None), **marker.kwargs}
        axes = axes_of(metafunc.config)
        cases = choose_cases(keywords, axes, metafunc.definition.path.parent)
    except UsageError as error:
        message = f"In the erbench marker of {metafunc.definition.name}: {error}"
        raise pytest.fail.Exception(message, pytrace=False) from None
    ids = [f"{case.suite}-{case.equation.id}-{case.name}" for case in cases]
    metafunc.parametrize("erbench", [(case, axes) for case in cases], indirect=True, ids=ids)


@pytest.fixture
def erbench(request: pytest.FixtureRequest) -> Dataset:
    """One case of the suite that the erbench marker names: X, y, judge(formula), grade(method)."""
    from ..engine.dataset import draw_dataset
    from ..errors import UsageError
    from ..problems.sampling import Infeasible

    if not hasattr(request, "param") or not request.node.get_closest_marker("erbench"):
        message = f"The erbench fixture needs cases: take it as an argument, under {_EXAMPLE}."
        pytest.fail(message, pytrace=False)
    try:
        return draw_dataset(*request.param)
    except Infeasible as why:
        pytest.skip(f"infeasible: {why}")
    except UsageError as error:
        raise pytest.fail.Exception(str(error), pytrace=False) from None
