"""The judge and the metrics. docs/judge.md gives the definition, and `definition` its numbers.

`judge` is the entry point. A formula passes through the modules of `recovery` in this order:

    screen                            ends most misses at a few points
    like_terms                        combines like terms
    search                            chooses terms to drop, and has `fit` adjust the decimals
    negligible, distance, cancelling  check the rules that a recovery must meet
    form                              tells `form` from `none`
    reasons                           puts the verdict in words

Whether two functions are equal is decided in ball arithmetic (`numeric`), so float64's cancellation
and overflow cannot affect it. Float64 only proposes points, which are then checked in balls.
"""
