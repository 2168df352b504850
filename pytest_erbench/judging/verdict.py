"""What a judge says about one formula."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal, TypeAlias

Match: TypeAlias = Literal["exact", "scale", "offset", "form", "none", "undecided"]
RECOVERED: frozenset[Match] = frozenset({"exact", "scale", "offset"})
JUDGE_VERSION = 3
"""Raise it when either judge's verdicts change, so that stored formulas are judged again."""

_RANKS = {"exact": 3, "scale": 2, "offset": 2, "form": 1}


def rank(match: str | None) -> int:
    """Higher for a better match, and 0 for what has not even the law's form."""
    return _RANKS.get(match or "", 0)


class Verdict:
    """Whether a formula is the law (`recovered`), in what sense (`match`), and why (`reason`)."""

    __slots__ = ("_outcome", "_recovered")

    def __init__(self, match: Match, reason: str, counts: bool = True) -> None:
        """`counts` is false for a match that would be a recovery, but not of this case."""
        self._outcome: tuple[Match, str] | Callable[[], tuple[Match, str]] = (match, reason)
        self._recovered = counts and match in RECOVERED

    @classmethod
    def miss(cls, explain: Callable[[], tuple[Match, str]]) -> Verdict:
        """A miss whose match and reason are worked out when one of them is first read."""
        verdict = cls("none", "")
        verdict._outcome = explain
        return verdict

    @property
    def recovered(self) -> bool:
        return self._recovered

    @property
    def match(self) -> Match:
        return self._settled()[0]

    @property
    def reason(self) -> str:
        return self._settled()[1]

    def _settled(self) -> tuple[Match, str]:
        if callable(self._outcome):
            self._outcome = self._outcome()
        return self._outcome

    def __bool__(self) -> bool:
        # Otherwise `assert judge(...)` could never fail.
        return self._recovered

    def _arguments(self) -> tuple[Match, str, bool]:
        return (*self._settled(), self._recovered)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Verdict) and self._arguments() == other._arguments()

    def __hash__(self) -> int:
        return hash(self._arguments())

    def __reduce__(self) -> tuple[type[Verdict], tuple[Match, str, bool]]:
        return Verdict, self._arguments()

    def __repr__(self) -> str:
        return f"Verdict(recovered={self.recovered}, match={self.match!r}, reason={self.reason!r})"
