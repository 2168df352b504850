"""Sets of equations: finding, reading, generating, choosing and auditing them."""
