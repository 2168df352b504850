"""The gate, which fails a build on a real regression. docs/statistics.md explains its tests."""

from .decision import MODES, Failure, Gate, GateOutcome, Mode, earlier_label
from .stored import StoredChange, StoredVerdict, stored_verdict

__all__ = [
    "MODES",
    "Failure",
    "Gate",
    "GateOutcome",
    "Mode",
    "StoredChange",
    "StoredVerdict",
    "earlier_label",
    "stored_verdict",
]
