"""Equations, the conditions under which they are posed, and the data of each case."""
