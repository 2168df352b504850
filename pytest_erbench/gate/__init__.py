"""The gate, which fails a build on a real regression. docs/statistics.md explains its tests."""

from .comparison import earlier_label
from .decision import Gate
from .stored import StoredChange, StoredVerdict, stored_verdict, with_verdict

__all__ = [
    "Gate",
    "StoredChange",
    "StoredVerdict",
    "earlier_label",
    "stored_verdict",
    "with_verdict",
]
