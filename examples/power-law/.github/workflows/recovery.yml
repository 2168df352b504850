name: recovery

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  # Set the repository variable ERBENCH_URL to git+https://HOST/OWNER/pytest-erbench@COMMIT.
  ERBENCH: pytest-erbench @ ${{ vars.ERBENCH_URL }}

jobs:
  shard:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: pip install "$ERBENCH"
      # A shard only reports. The gate needs all cases at once.
      - run: >-
          pytest --erbench -n auto --erbench-min-recovery=0
          --erbench-shard=${{ matrix.shard }}/${{ strategy.job-total }}
          --erbench-json=shard-${{ matrix.shard }}.json
      - uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: shard-${{ matrix.shard }}.json

  gate:
    needs: shard
    # A skipped job counts as a passed check, so run after a failed shard too, and name it.
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: pip install "$ERBENCH"
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          merge-multiple: true
      - run: erbench merge shard-*.json --output=results.json --baseline=baseline.json
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: results
          path: results.json
