"""The files from which suites are read, and to which they are written."""
