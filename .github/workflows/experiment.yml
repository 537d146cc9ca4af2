name: Model experiment

# Spends money, so it starts only by hand. It needs the secret ANTHROPIC_API_KEY.
on:
  workflow_dispatch:
    inputs:
      max_usd:
        description: Budget in dollars for the whole matrix, split evenly over its jobs
        required: true
      model:
        description: Model
        default: claude-sonnet-5-6
      suite:
        description: Suite
        default: standard
      arms:
        description: Arms, separated by spaces
        default: files duckdb timescaledb timelake-sql timelake-mcp
      shards:
        description: Shards for each arm
        default: "2"
      repeats:
        description: Repeats of each task
        default: "1"

permissions:
  contents: read

concurrency: experiment

# Inputs reach commands only as variables, never as part of a script's text.
env:
  BENCH_MODEL: ${{ inputs.model }}
  BENCH_SUITE: ${{ inputs.suite }}
  BENCH_REPEATS: ${{ inputs.repeats }}
  BENCH_RUNTIME: docker

jobs:
  plan:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    outputs:
      matrix: ${{ steps.plan.outputs.matrix }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
      - id: plan
        env:
          ARMS: ${{ inputs.arms }}
          SHARDS: ${{ inputs.shards }}
          MAX_USD: ${{ inputs.max_usd }}
        run: python .github/plan_matrix.py --arms="$ARMS" --shards="$SHARDS" --max-usd="$MAX_USD" >> "$GITHUB_OUTPUT"

  run:
    needs: plan
    name: ${{ matrix.arm }} ${{ matrix.shard }}
    runs-on: ubuntu-24.04
    timeout-minutes: 350
    strategy:
      fail-fast: false
      max-parallel: 5
      matrix: ${{ fromJSON(needs.plan.outputs.matrix) }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
      - name: Take up an earlier attempt, so that running a job again pays for no episode twice
        if: github.run_attempt > 1
        uses: actions/download-artifact@v7
        with:
          pattern: shard-${{ matrix.name }}
          merge-multiple: true
          path: shards
      - name: Run
        timeout-minutes: 330
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          ARM: ${{ matrix.arm }}
          SHARD: ${{ matrix.shard }}
          MAX_USD: ${{ matrix.max_usd }}
          NAME: ${{ matrix.name }}
        run: exec bench run --agent model --arm "$ARM" --shard "$SHARD" --max-usd "$MAX_USD" --out "shards/$NAME"
      - if: always()
        uses: actions/upload-artifact@v6
        with:
          name: shard-${{ matrix.name }}
          path: shards
          overwrite: true

  report:
    needs: [plan, run]
    if: ${{ !cancelled() && needs.plan.result == 'success' }}
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
      - uses: actions/download-artifact@v7
        with:
          pattern: shard-*
          merge-multiple: true
          path: shards
      - run: bench merge shards/* --out experiment/run
      - name: Report, also on a run that its budget cut short
        if: ${{ !cancelled() && hashFiles('experiment/run/*') != '' }}
        run: |
          bench report experiment/run --format html --out experiment/report.html
          bench report experiment/run --format markdown >> "$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: experiment
          path: experiment
          overwrite: true
