"""The charts, each drawn on a matplotlib Axes when a format asks for it."""
