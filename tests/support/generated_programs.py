"""Programs with `params`, as language models write them, each with a law to judge it by."""

import itertools
import math
import random

NAMES = ["t", "P"]
DOMAIN = [[0, 50], [1, 100]]

# A term of a law, and ways to write it in a program, in which each # is a param.
TERMS = {
    "{c}*P": ["#*P", "#*P**#", "#*P*(1 - #*t)"],
    "{c}*P*(1 - P/{K})": ["#*P*(1 - P/#)", "#*P*(1 - (P/np.exp(#))**#)", "#*P + #*P**2"],
    "{c}*P**{n}": [
        "#*np.maximum(P, 1e-10)**#",
        "#*np.power(np.abs(P) + 1e-30, np.clip(#, 0.1, 5))",
    ],
    "{c}*P*exp(-{k}*t)": ["#*P*np.exp(-#*t)", "#*P**#*np.exp(-t/#)", "#*P*np.exp(-#**2*t)"],
    "{c}*P*sin({w}*t)": ["#*P*np.sin(#*t)", "#*P*np.cos(#*t + #)", "#*P*np.sin(2*np.pi*t/#)"],
    "{c}*P**2/(1 + {k}*P)": ["#*P**2/(1 + #*P)", "#*P**#/(np.abs(#) + 1e-10 + P)"],
    "{c}*P**2/(P**2 + {K}**2)": ["#*P**2/(P**2 + #)", "#*P**2/(1 + (P/#)**2)"],
    "{c}*log(1 + {k}*P)": ["#*np.log(1 + np.abs(#)*P)", "#*np.log1p(P/#)"],
    "{c}*t*P": ["#*t*P", "#*t*P/(1 + #*P)"],
    "{c}": ["#"],
}
ABSENT = ["{c}*P*tanh({k}*t)", "{c}*t*sqrt(P)", "{c}*sin({w}*P)", "{c}*P/(1 + {k}*t**2)"]
RANGES = {"c": (0.1, 3), "K": (10, 90), "n": (0.3, 2.5), "k": (0.02, 0.2), "w": (0.2, 3)}


def generate_programs(seed, count):
    """The law, the program, and the right match. One program in four lacks a term of its law."""
    rng = random.Random(seed)
    for index in range(count):
        needed = rng.sample(list(TERMS), rng.randint(1, 3))
        terms = [rng.choice(TERMS[term]) for term in needed]
        for surplus in rng.sample(list(TERMS), 4):
            if "".join([*terms, spelled := rng.choice(TERMS[surplus])]).count("#") <= 10:
                terms.append(spelled)
        rng.shuffle(terms)
        lacking = [rng.choice(ABSENT)] if index % 4 == 3 else []
        law = " + ".join(_with_numbers(term, rng) for term in needed + lacking)
        yield law, _program(" + ".join(terms), rng), "none" if lacking else "form"


def _with_numbers(term, rng):
    drawn = {name: math.exp(rng.uniform(*map(math.log, ends))) for name, ends in RANGES.items()}
    return term.format(**drawn | {"c": rng.choice([-1, 1]) * drawn["c"]})


def _program(body, rng):
    numbers = itertools.count()
    body = "".join(f"params[{next(numbers)}]" if char == "#" else char for char in body)
    result = rng.choice(
        ["out", "np.clip(out, -1e10, 1e10)", "np.where(np.isfinite(out), out, 0.0)"]
    )
    return f"def equation(t, P, params):\n    out = {body}\n    return {result}"
