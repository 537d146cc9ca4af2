# For the repository of Timelake itself: copy it to .github/workflows/. It tests the working tree's wheel against
# the release that the kit pins, and posts the comparison as the job's summary. docs/comparing.md explains the output.
#
# Set the variable BENCH_KIT to what `pip install` should take for the kit: its wheel's URL, or its git URL at a tag.
# With the secret ANTHROPIC_API_KEY a model answers, for up to BENCH_MAX_USD. Without it, the reference script does.
name: Agent benchmark

on:
  workflow_dispatch:
  schedule:
    - cron: "17 5 * * 1"

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  compare:
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    env:
      BENCH_SUITE: coverage
      BENCH_MAX_USD: "20"
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install the kit
        env:
          KIT: ${{ vars.BENCH_KIT }}
        run: pip install "${KIT:?Set the repository variable BENCH_KIT}"
      - name: Build the wheel
        run: pip wheel --no-deps --wheel-dir dist .
      - name: Run the release and the build
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          BENCH_AGENT: ${{ secrets.ANTHROPIC_API_KEY != '' && 'model' || 'reference' }}
        run: |
          printf 'format = 1\nname = "build"\nbase = "timelake-mcp"\nwheel = "%s"\n' dist/*.whl > build.toml
          bench run --arm timelake-mcp --arm build.toml --out runs/weekly
      - name: Compare them  # Also if the budget ran out: the arms take turns, so they share what was run.
        if: ${{ !cancelled() && hashFiles('runs/weekly/episodes.jsonl') != '' }}
        run: >-
          bench compare runs/weekly --fail-on accuracy --fail-on tokens --fail-on errors
          --format markdown >> "$GITHUB_STEP_SUMMARY"
      - name: Send the release's calls to the build
        if: ${{ !cancelled() && hashFiles('runs/weekly/episodes.jsonl') != '' }}
        run: >-
          bench compare runs/weekly --arm timelake-mcp --replay-on build.toml --fail-on errors
          --format markdown >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: run
          path: runs/weekly
