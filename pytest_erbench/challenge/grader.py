"""Grade the waiting entries behind a server.

The judge runs in a process of its own, so it cannot slow the page, and can be ended. Only this
thread writes scores, and only for whole entries, so a restart grades whatever was left.
"""

from __future__ import annotations

import multiprocessing
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from typing import Any

from ..problems.problem import Problem
from .entries import AnswerScore, Challenge, log, score_answer

_LONGEST_JUDGING = 60.0
"""Seconds for one answer. The judge's own limit, in steps, comes long before this."""
_POLL_SECONDS = 0.2
_PAUSE_AFTER_FAULT = 5.0


@contextmanager
def grading(challenge: Challenge) -> Iterator[None]:
    stop, judge = threading.Event(), _JudgeProcess()

    def work() -> None:
        while not stop.wait(_POLL_SECONDS):
            try:
                for waiting in challenge.register.waiting():
                    request = challenge.request(waiting)
                    challenge.grade(request, judge)
                    log.info("graded an entry of %s", request.name)
            except Exception as error:  # its message could quote a law
                if not stop.is_set():
                    log.error("grading failed (%s), and will be tried again", type(error).__name__)
                    stop.wait(_PAUSE_AFTER_FAULT)

    threading.Thread(target=work, daemon=True).start()
    try:
        yield
    finally:
        stop.set()
        judge.close()


class _JudgeProcess:
    def __init__(self) -> None:
        self._process: Any = None
        self._is_closed = False

    def __call__(self, problem: Problem, formula: str, dialect: Any) -> AnswerScore:
        """An answer that twice ends the process, or outlasts the limit, is undecided."""
        for _ in range(2):
            if self._process is None:
                self._start()
            with suppress(EOFError, OSError):
                self._pipe.send((problem, formula, dialect))
                if self._pipe.poll(_LONGEST_JUDGING):
                    return AnswerScore(*self._pipe.recv())
            if self._is_closed:  # the server is stopping, which must not count against the entry
                raise InterruptedError
            self._process.kill()
            self._process = None
        return AnswerScore("undecided")

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")  # a fork is unsafe beside threads
        self._pipe, other_end = context.Pipe()
        process = context.Process(target=_judge_answers, args=(other_end,), daemon=True)
        process.start()
        other_end.close()
        self._pipe.recv()  # if it cannot even start, this raises, and the entry goes on waiting
        self._process = process

    def close(self) -> None:
        self._is_closed = True
        if process := self._process:
            process.kill()


def _judge_answers(pipe: Connection) -> None:
    """Ends with the server, however that ends, because the pipe then closes."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with suppress(EOFError, OSError):
        pipe.send("ready")
        while True:
            pipe.send(score_answer(*pipe.recv()))
