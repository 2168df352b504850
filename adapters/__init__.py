"""The shipped regressors."""
