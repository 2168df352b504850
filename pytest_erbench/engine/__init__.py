"""A run without pytest: its settings, its plan of cases, and the grading of each."""
