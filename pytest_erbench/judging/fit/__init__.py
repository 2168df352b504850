"""Finding constants for which a formula equals the law at every point."""
