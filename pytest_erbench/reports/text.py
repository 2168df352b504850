"""See `pytest_erbench.text`."""

from ..text import one_line, printable

__all__ = ["one_line", "printable"]
