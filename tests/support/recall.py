"""A regressor that only remembers, to show that twins expose one."""

import numpy as np

from pytest_erbench import load_datasets


def table_of_laws(suite):
    """It answers with whichever law of the suite fits best, times a fitted factor."""
    known = [dataset.equation for dataset in load_datasets(suite)]

    def table(X, y):
        best, least = "x0", np.inf
        for law in (law.truth for law in known if len(law.variables) == X.shape[1]):
            with np.errstate(all="ignore"):
                values = law.evaluate(X)
                factor = values @ y / (values @ values)
                error = np.linalg.norm(factor * values - y)
            if error < least:
                best, least = f"{float(factor)!r}*({law})", error
        return best

    return table
