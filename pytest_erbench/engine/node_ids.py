"""Node ids: `erbench::SUITE::EQUATION::CONDITION-seedN[REGRESSOR]`, or any start of one."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from functools import cache

from ..errors import UsageError
from ..problems.case import ID_ROOT
from ..problems.equation import stable_hash

GATE_ID = f"{ID_ROOT}::gate"
_LONGEST_LABEL = 60
# From a subfolder, pytest prints ids with a leading `../`.
_START = re.compile(rf"(?:\.\./)*{ID_ROOT}(?=::|$)")
_REST = re.compile(r"(?:::([^:]+)(?:::([^:]+)(?:::([^:\[]+)(?:\[(.+)\])?)?)?)?(?:::)?")


@dataclass(frozen=True)
class Pasted:
    """The parts that an id on the command line gives."""

    suite: str | None = None
    equation: str | None = None
    case: str | None = None
    regressor: str | None = None


@cache
def id_label(label: str) -> str:
    """A regressor's label in the characters that `-k` and a node id allow."""
    safe = re.sub(r"(?:[^\w.:+/-]|::+)+", "_", label)
    if safe == label and len(label) <= _LONGEST_LABEL:
        return label
    return f"{safe[:_LONGEST_LABEL]}-{stable_hash(label)[:4]}"


def is_node_id(argument: str) -> bool:
    return bool(_START.match(argument)) and not os.path.exists(argument)


def from_root(argument: str) -> str:
    """One of our ids without its leading `../`; anything else as it is."""
    return _START.sub(ID_ROOT, argument, count=1) if _START.match(argument) else argument


def read_node_id(argument: str) -> Pasted:
    node_id = from_root(argument)
    if node_id == GATE_ID:  # the gate's verdict needs every case
        return Pasted()
    parts = _REST.fullmatch(node_id.removeprefix(ID_ROOT))
    if parts is None:
        raise UsageError(
            f"cannot read the node id {argument!r}. One looks like "
            f"'{ID_ROOT}::smoke::kinetic-energy::noise-0.01-seed0[sparse]'; --collect-only -q "
            "lists them."
        )
    return Pasted(*parts.groups())
