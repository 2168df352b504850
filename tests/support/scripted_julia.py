"""Stands in for `juliacall`, so that the Python half of a current PySR runs without Julia.

Its search saves the halls of fame in SCRIPT one by one, and tests the stop condition after each.
"""

import csv
import ctypes
import re
from pathlib import Path
from unittest.mock import MagicMock

import numpy as np

SCRIPT = []
AnyValue = VectorValue = ArrayValue = JuliaError = type("Value", (Exception,), {})
convert = MagicMock(side_effect=lambda kind, value: value)
Main = MagicMock()
Main.seval.side_effect = lambda code: code if "ccall" in code else MagicMock()
Main.VERSION.major, Main.VERSION.minor, Main.VERSION.patch = 1, 11, 0
backend = Main.SymbolicRegression
backend.SearchUtilsModule.generate_run_id.return_value = "run"


def search(*data, run_id, **settings):
    options = backend.Options.call_args.kwargs
    address = re.search(r"UInt\((\d+)\)", options["early_stop_condition"])[1]
    should_stop = ctypes.CFUNCTYPE(ctypes.c_int)(int(address))
    folder = Path(options["output_directory"], run_id)
    folder.mkdir()
    for rows in SCRIPT:
        with (folder / "hall_of_fame.csv").open("w") as file:
            csv.writer(file).writerows([("Complexity", "Loss", "Equation"), *rows])
        if should_stop():
            break
    hall_of_fame = MagicMock()
    hall_of_fame.members[0].tree.side_effect = lambda columns: np.zeros(columns.shape[1])
    return MagicMock(), hall_of_fame


backend.equation_search._jl_call_nogil = search
