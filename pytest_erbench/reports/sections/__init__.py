"""The sections of a report. A module in this folder is one, in every format.

It has `ORDER`, its place among the others, and `section(overview, detail)`, which returns a
`Section` with as much as that `Detail` calls for.
"""

from __future__ import annotations

import pkgutil
from importlib import import_module

from ..model import Detail, Section
from ..overview import Overview


def sections_of(overview: Overview, detail: Detail) -> list[Section]:
    modules = [import_module(f".{each.name}", __name__) for each in pkgutil.iter_modules(__path__)]
    modules.sort(key=lambda module: module.ORDER)
    found = (module.section(overview, detail) for module in modules)
    return [section for section in found if section.blocks or section.notices]
