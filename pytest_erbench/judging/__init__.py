"""The judge and the metrics. docs/judge.md gives the definition.

A formula passes through these modules, in this order:

    judge                                   the entry points; `definition` has their numbers
    screen                                  ends most misses at a few points
    folding                                 combines like terms
    recovery                                chooses terms to drop, and fits the decimals
      negligible, distance, cancelling      the rules that a recovery must meet
      fit, polish, starts, counterexamples  the fit at high precision, and its examination
    form, rough_fit                         tell `form` from `none`
    reasons                                 put the verdict in words

They work on a `law` (with `size`, `digits`, `points` and `surfaces`) and on a `program` (with
`steps`, `balls` and `gap`), within the limits of `work`.

The numbers that decide whether two functions are equal are balls, so float64's cancellation and
overflow have no say. Float64 only finds suspect points, which balls then confirm.
"""
