"""The secret challenge: hidden equations, entries by file or by server, and their grading."""
