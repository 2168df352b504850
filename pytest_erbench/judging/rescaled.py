"""Judge a formula that was found on rescaled or shifted data."""

from __future__ import annotations

from collections.abc import Sequence

from ..formula.expression import Expression
from ..problems.domain import Variable
from ..problems.rescaling import Rescaling
from .judge import judge_on
from .verdict import Verdict


def judge_rescaled(
    truth: Expression,
    formula: Expression,
    variables: Sequence[Variable],
    tolerance: float,
    rescaling: Rescaling,
) -> Verdict:
    """`formula` is over the truth's variables, but in the units that the regressor was given.

    It is judged in the law's own units. What is left of a shift there is a term like any other, so
    the 3000.9 in `x0 - 3000.9` does not pass for 3000.
    """
    restored = rescaling.mapped_back(formula)
    return judge_on(truth, restored, variables, tolerance, shifted=bool(rescaling.offsets))
