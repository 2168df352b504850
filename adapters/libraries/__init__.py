"""Adapters of other projects' methods."""
