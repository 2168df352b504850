"""What runs beside the regressor: Python 3.8 or later, the standard library and NumPy."""
