"""Evaluating a law and a formula with proven error bounds, at fixed points of the domain."""
