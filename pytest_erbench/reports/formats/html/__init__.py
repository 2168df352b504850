"""The HTML report, and the same blocks for a notebook."""
