"""Grade tables of formulas that were made elsewhere."""
