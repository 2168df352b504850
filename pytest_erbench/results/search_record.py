"""The record of one equation's perturbation search."""

from __future__ import annotations

from collections.abc import Iterable

import msgspec

from ..problems.conditions import Level
from .record import Record


class Step(msgspec.Struct, frozen=True, omit_defaults=True):
    """One change to the data. `perturb/kinds.py` has the kinds and their levels."""

    kind: str
    variable: int | None = None
    """One of the truth's variables, whichever column it is in."""
    level: Level | None = None


class Confirmation(msgspec.Struct, frozen=True):
    """On how many fresh seeds the perturbed fit failed, and on how many the clean one."""

    seeds: int
    failed: int
    controls_failed: int


class Unconfirmed(Confirmation, frozen=True):
    perturbation: list[Step]


class Course(msgspec.Struct, frozen=True, kw_only=True):
    """How a search went."""

    fits: int = 0
    tried: int = 0
    budget: int | None = None
    out_of_budget: bool = False
    unconfirmed: list[Unconfirmed] = msgspec.field(default_factory=list)
    confirmation: Confirmation | None = None
    clean_formula: str | None = None
    clean_match: str | None = None
    truth: str | None = None
    """The law that the perturbed data follow."""
    verdict: str | None = None
    replay: str | None = None


class SearchRecord(Record, frozen=True, kw_only=True):
    """The fields of `Record` are the failing fit's if there is a finding, else the clean fit's."""

    perturbation: list[Step] | None = None
    """The finding."""
    search: Course | None = None
    """None if the search could not start."""

    @property
    def is_search(self) -> bool:
        return True


def searches(records: Iterable[Record]) -> list[SearchRecord]:
    return [record for record in records if isinstance(record, SearchRecord)]


def finding_of(record: Record) -> list[Step]:
    """The steps of a search's finding; none for any other record."""
    return (record.perturbation or []) if isinstance(record, SearchRecord) else []
