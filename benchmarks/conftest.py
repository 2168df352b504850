def pytest_configure(config):
    """Benchmarks run one at a time. With the tests' --dist, pytest-benchmark would time nothing."""
    config.option.dist = "no"
