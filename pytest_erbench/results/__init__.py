"""Records, the results file, statistics and the gate."""
