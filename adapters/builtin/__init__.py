"""Our own baselines."""
