"""Hypothesis strategies and the search for the perturbation that breaks a method."""
