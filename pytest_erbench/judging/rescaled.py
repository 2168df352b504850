"""Judge a formula that was found on rescaled or shifted data."""

from __future__ import annotations

from collections.abc import Sequence

from ..formula.expression import Expression
from ..problems.domain import Variable
from ..problems.rescaling import Rescaling
from .expansion import multiplied_out
from .judge import judge_on
from .verdict import Verdict, rank


def judge_rescaled(
    truth: Expression,
    formula: Expression,
    variables: Sequence[Variable],
    tolerance: float,
    rescaling: Rescaling,
) -> Verdict:
    """`formula` is over the truth's variables, but in the units that the regressor was given."""
    restored = rescaling.mapped_back(formula)
    verdict = judge_on(truth, restored, variables, tolerance)
    if rescaling.offsets and not rank(verdict.match):
        # After a shift, a negligible term can be spread over several that are not.
        again = judge_on(truth, multiplied_out(restored), variables, tolerance)
        return again if rank(again.match) else verdict
    return verdict
