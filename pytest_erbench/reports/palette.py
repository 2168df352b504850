"""Colours mostly from Okabe and Ito's palette for colour-blind readers, each with a shape."""

from __future__ import annotations

from typing import Any, NamedTuple

INK = "#1c2430"
GREY = "#667080"
_COLOURS = (
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00"),
    *("#8a9a1b", "#7c828c", "#9467bd", "#a9744f"),
)
# Seven shapes against nine colours: 63 regressors differ in one or the other.
_SHAPES = (("o", "●"), ("s", "■"), ("^", "▲"), ("D", "◆"), ("v", "▼"), ("P", "✚"), ("X", "✖"))
_DASHES = ("-", "--", "-.", ":")

RESULT_STYLES = {
    "recovered": ("#0f4577", ""),
    "right form": ("#56b4e9", "//"),
    "close fit": ("#f0c05a", ""),
    "wrong": ("#b5532a", ""),
    "undecided": ("#009e73", ".."),
    "invalid": ("#cc79a7", "\\\\"),
    "timeout": ("#98a0ab", "||"),
    "error": ("#555b66", "xx"),
    "crash": ("#111111", "++"),
    "unsupported": ("#8e7cc3", "--"),
}
"""The colour and hatching of a recovery, and of each kind of miss."""

DARK_COLOURS = {
    INK: "#e3e7ee",
    GREY: "#9aa4b2",
    "#c5cad3": "#4a5361",
    "#e8eaee": "#2a313c",
    "#ffffff": "#14181f",
    "#0072b2": "#4aa3df",
    "#0f4577": "#3c80b8",
    "#111111": "#d0d4da",
}
"""What the charts' colours become on a dark page, where they would be hard to see."""


class Style(NamedTuple):
    colour: str
    marker: str
    glyph: str
    """The marker as a character."""
    dashes: str

    @property
    def line(self) -> dict[str, Any]:
        return {"color": self.colour, "marker": self.marker, "linestyle": self.dashes}


def style_of(index: int) -> Style:
    """The look of a report's regressor at this place."""
    marker, glyph = _SHAPES[index % len(_SHAPES)]
    return Style(_COLOURS[index % len(_COLOURS)], marker, glyph, _DASHES[index % len(_DASHES)])
