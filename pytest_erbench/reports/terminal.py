"""See `report.py`."""

from .report import summary_lines

__all__ = ["summary_lines"]
