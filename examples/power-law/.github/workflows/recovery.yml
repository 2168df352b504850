name: recovery

on:
  pull_request:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

env:
  # Put the real address here. A repository variable would be empty for pull requests from forks.
  ERBENCH: pytest-erbench @ git+https://HOST/OWNER/pytest-erbench@COMMIT

jobs:
  # Fits this change and its base in turns, on the cases that the baseline says tell most. HEAD is
  # the change merged into the base, which is its first parent however far the branch has moved.
  gate:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 2
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      # The install is editable, so that the gate can load the base branch's code in its place.
      - run: pip install --editable . "$ERBENCH"
      - run: >-
          pytest --erbench -n auto --erbench-baseline=baseline.json
          --erbench-against=HEAD^1 --erbench-budget=6m
          --erbench-json=results.json --erbench-html=report.html --erbench-markdown=summary.md
      - if: ${{ !cancelled() && hashFiles('summary.md') }}
        run: cat summary.md >> "$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: gate
          path: |
            report.html
            results.json

  # Runs every case, so it sees what a gate leaves out, and small losses that add up.
  nightly:
    if: github.event_name != 'pull_request'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - run: pip install --editable . "$ERBENCH"
      - run: >-
          pytest --erbench -n auto --erbench-baseline=baseline.json
          --erbench-json=results.json --erbench-html=report.html --erbench-markdown=summary.md
      - if: ${{ !cancelled() && hashFiles('summary.md') }}
        run: cat summary.md >> "$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: nightly
          path: |
            report.html
            results.json
