"""A regressor that reports candidates: the case's description names the method that searches."""

import copy
import ctypes
import itertools
import os
import signal
import threading
import time

LAW = "x0*x1"


def stall():
    time.sleep(600)


class Searching:
    dialect = "pysr"
    kept = []  # noqa: RUF012

    def __init__(self, time_limit=None, max_evaluations=None, notes=None):
        self.time_limit, self.max_evaluations, self.notes = time_limit, max_evaluations, notes
        self.answer, self.then = "x0", {}

    def fit(self, X, y, description=None, on_candidate=None, units=None):
        self.report, self.units = copy.deepcopy(on_candidate), units
        getattr(self, description or "rests")()

    def expression(self):
        self.then.get("expression", int)()
        return self.answer

    def predict(self, X):
        self.then.get("predict", int)()
        return X[:, 0]

    def candidates(self):
        self.then.get("candidates", int)()
        return [self.answer]

    def details(self):
        self.then.get("details", int)()
        return {"pid": os.getpid(), "units": self.units, "budget": self.max_evaluations}

    def rests(self):
        pass

    def finds_and_loses(self):
        self.returned = [self.report("x1", evaluations=10), self.report(LAW, 20)]
        self.report(LAW, 25)
        self.report("x0", evaluations=30.0)
        assert self.returned == [None, None]

    def counts(self):
        self.finds_and_loses()
        self.evaluations_ = 99

    def reports_nonsense(self):
        self.report(None)
        self.report("x1", evaluations="many")
        self.report("x0")

    def reports_from_a_thread(self):
        thread = threading.Thread(target=self.finds_and_loses)
        thread.start()
        thread.join()

    def floods(self):
        for count in range(1, 20_001):
            self.report(f"{count}*x0", evaluations=count)

    def floods_with_sympy(self):
        import sympy

        for count in range(1, 2_001):
            self.report(sympy.Mul(count, sympy.Symbol("x0"), evaluate=False), evaluations=count)

    def floods_and_dies(self):
        self.floods()
        os._exit(1)

    def stalls(self):
        stall()

    def finds_and_stalls(self):
        self.report("x1", 10)
        self.report(LAW, 20)
        try:
            stall()
        except Exception:
            stall()

    def finds_and_is_deaf(self):
        self.report(LAW, 20)
        signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        ctypes.PyDLL(None).sleep(600)

    def swallows_one_interrupt(self):
        try:
            self.finds_and_stalls()
        except BaseException:
            self.report("x1")
        stall()

    def wraps_the_interrupt(self):
        try:
            self.finds_and_stalls()
        except BaseException as error:
            raise RuntimeError("from native code") from error

    def leaves_a_busy_thread(self):
        threading.Thread(target=lambda: any(n < 0 for n in itertools.count()), daemon=True).start()
        self.finds_and_stalls()

    def prints_for_ever(self):
        while True:
            print("x" * 1000)

    def answers_late(self):
        self.answers_when_interrupted = True
        self.finds_and_stalls()

    def fails_to_answer_late(self):
        self.then["expression"] = lambda: 1 / 0
        self.answers_late()

    def stalls_in_expression(self):
        self.then["expression"] = stall

    def stalls_in_predict(self):
        self.then["predict"] = stall

    def stalls_in_details(self):
        self.then["details"] = stall

    def is_deaf_in_candidates(self):
        self.then["candidates"] = self.finds_and_is_deaf

    def crashes_in_predict(self):
        self.then["predict"] = os.abort

    def uses_up_its_time(self):
        time.sleep(self.time_limit)

    def says_time_ran_out(self):
        self.out_of_time_ = True

    def cannot_do_it(self):
        raise NotImplementedError("at most three variables")

    def terminates_itself(self):
        os.kill(os.getpid(), signal.SIGTERM)
        stall()

    def waits_for_a_signal_once(self):
        if not os.path.exists(self.notes):
            with open(self.notes + ".part", "w") as file:
                print(os.getpid(), os.getppid(), file=file)
            os.rename(file.name, self.notes)
            stall()

    def leaks(self):
        Searching.kept.append(b"x" * 40 * 2**20)
