"""Reading a formula costs a small share of what SymPy's own reader takes."""

import time

import sympy

from pytest_erbench import parse

LAW = "{}*x0*exp(-(x1 - x2)**2/(2*x3**2))/sqrt(2*pi*x3**2)"


def seconds_to_read(read, first):
    start = time.process_time()
    for constant in range(first, first + 300):  # all different, so that no cache answers
        read(LAW.format(constant + 0.5))
    return time.process_time() - start


def test_parse_is_ten_times_as_fast_as_sympify(benchmark):
    ours = benchmark.pedantic(seconds_to_read, (parse, 0), rounds=1)
    ratio = seconds_to_read(sympy.sympify, 0) / ours
    benchmark.extra_info["times as fast as sympify"] = round(ratio, 1)
    assert ratio >= 10
