"""What records come to: rates, comparisons, diagnosis and the gate."""
