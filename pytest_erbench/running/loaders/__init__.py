"""From a spec to a model with checked answers. It needs only Python 3.8 and NumPy."""
