"""The secret challenge: hidden equations, bundles of data, and their grading."""
