"""New random equations."""
