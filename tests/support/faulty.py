"""A regressor with one fault at a time: the case's description names the method that fits."""

import ctypes
import os
import random
import signal
import subprocess
import sys
import threading
import time

import numpy as np


class Faulty:
    warm_ups = 0

    def __init__(self, random_state=None, time_limit=None, notes=None, warm_up_seconds=0):
        self.notes, self.warm_up_seconds = notes, warm_up_seconds
        self.answer, self.predictions, self.front = "x0*x1", None, None
        self.facts = {"pid": os.getpid(), "seed": random_state, "time_limit": time_limit}

    def warm_up(self):
        Faulty.warm_ups += 1
        time.sleep(self.warm_up_seconds)

    def fit(self, X, y, description=None):
        self.X, self.y = X, y
        getattr(self, description or "sound")()

    def expression(self):
        return self.answer() if callable(self.answer) else self.answer

    def predict(self, X):
        return X[:, 0] * X[:, 1] if self.predictions is None else self.predictions(X)

    def candidates(self):
        return self.front

    def details(self):
        return self.facts

    def sound(self):
        self.facts.update(warm_ups=Faulty.warm_ups, draws=[random.random(), np.random.rand()])

    def looks_around(self):
        self.facts.update(cwd=os.getcwd(), environment=dict(os.environ), stdin=sys.stdin.read())
        self.facts.update(X=self.X, y=self.y, dtype=str(self.X.dtype))
        with open("stray.txt", "w") as file:
            file.write("left behind")

    def raises(self):
        print("about to fail")
        raise ValueError("no luck")

    def raises_surrogate(self):
        raise ValueError("bad \udc80" + "x" * 10**6)

    def opens_a_project_file(self):
        with open("faulty.py"):
            pass

    def interrupts(self):
        raise KeyboardInterrupt

    def exits(self):
        sys.exit(3)

    def exits_hard(self):
        os._exit(7)

    def aborts(self):
        print("last words")
        os.abort()

    def segfaults(self):
        ctypes.string_at(0)

    def kills_its_group(self):
        os.killpg(0, signal.SIGKILL)

    def forks(self):
        if os.fork() == 0:
            self.answer = "x0"
        else:
            os.wait()

    def dies_leaving_a_fork(self):
        if os.fork() == 0:
            time.sleep(600)
        os._exit(9)

    def dies_later(self):
        def die():
            while not os.path.exists(self.notes):
                time.sleep(0.01)
            os._exit(1)

        threading.Thread(target=die).start()

    def prints(self):
        print("python")
        print("stderr", file=sys.stderr)
        ctypes.CDLL(None).puts(b"native")
        os.write(1, b"\xff\n")

    def floods(self):
        print("first")
        for _ in range(200):
            print("x" * 100_000)
        print("last")

    def starts_helpers(self):
        plain = subprocess.Popen(["sleep", "600"])
        orphan = subprocess.check_output(
            "sleep 600 >/dev/null & echo $!", shell=True, start_new_session=sys.platform == "linux"
        )
        with open(self.notes + ".part", "w") as file:
            print(os.getpid(), plain.pid, int(orphan), os.getcwd(), file=file)
        os.rename(file.name, self.notes)

    def hangs(self):
        self.starts_helpers()
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        ctypes.PyDLL(None).sleep(600)  # holds the GIL, as stuck native code would

    def crashes_with_helpers(self):
        self.starts_helpers()
        os.abort()

    def spikes(self):
        np.ones(30_000_000)

    def reserves(self):
        self.unused = np.empty(200_000_000)

    def has_a_greedy_helper(self):
        code = "import time; held = b'x' * 250_000_000; time.sleep(600)"
        subprocess.run([sys.executable, "-S", "-c", code], check=True)

    def returns_a_list(self):
        self.answer = ["x0"]

    def returns_nothing(self):
        self.answer = " "

    def returns_too_much(self):
        self.answer = "x0+" * 10**6

    def returns_a_surrogate(self):
        self.answer = "x0\udc80"

    def only_predicts(self):
        self.answer = None

    def has_no_answer(self):
        self.answer, self.predictions = None, lambda X: 1 / 0

    def predict_raises(self):
        self.predictions = lambda X: 1 / 0

    def predicts_a_matrix(self):
        self.predictions = lambda X: X

    def predicts_none(self):
        self.predictions = lambda X: None

    def predicts_a_column(self):
        self.predictions = lambda X: X[:, :1] * X[:, 1:]

    def has_a_front(self):
        self.front = ("x0", 2.5, "x0*x1")

    def has_a_bad_front(self):
        self.front = "x0"

    def has_numpy_details(self):
        self.facts = {"loss": np.float32("nan"), "sizes": np.arange(2), 1: (True, None)}

    def has_bad_details(self):
        self.facts = {"model": object()}
