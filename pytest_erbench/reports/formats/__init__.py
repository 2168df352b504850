"""The formats. Each draws the sections of `model.py`, and knows none of them by name."""
