"""What records come to: rates, comparisons, curves and diagnosis."""
