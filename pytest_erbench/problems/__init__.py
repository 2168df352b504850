"""Equations, suite files, conditions, sampling, generators and the audit."""
