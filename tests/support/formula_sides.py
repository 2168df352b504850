"""Regressors whose answer a test chooses, to stand inside `hybrid` and `llm-guided`."""

CALLS = []


class Says:
    def __init__(self, text, dialect=None, random_state=None, time_limit=None):
        self.text, self.dialect = text, dialect
        self.seed, self.time_limit = random_state, time_limit

    def fit(self, X, y):
        CALLS.append({"X": X.copy(), "seed": self.seed, "time_limit": self.time_limit})
        X[:], y[:] = 0, 0  # as a method may that scales its data in place

    def expression(self):
        return self.text


class SaysWithNames(Says):
    def fit(self, X, y, variable_names=None, description=None):
        CALLS.append({"names": variable_names, "description": description})


SAYS, SAYS_WITH_NAMES = f"{__name__}:Says", f"{__name__}:SaysWithNames"
