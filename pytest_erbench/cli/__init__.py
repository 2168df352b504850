"""The `erbench` command."""
