"""Figures beside the verdict: accuracy, agreement with `predict`, and likeness as trees."""
