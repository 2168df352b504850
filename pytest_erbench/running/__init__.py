"""Regressor specs, the warm child process and its limits."""
