# docs/containers.md has the details.
#
#   docker compose run --rm verify                   check every run in results/, with no network
#   docker compose run --rm verify results/NAME      check one
#   docker compose run --rm driver call --arm timescaledb list_tables
#   docker compose run --rm driver images build      then: docker compose run --rm -T timelake-mcp
name: ts-agent-bench

x-kit: &kit
  image: ts-agent-bench/driver
  pull_policy: never
  build:
    context: .
    network: host
  init: true

x-sealed: &sealed
  network_mode: none
  read_only: true
  cap_drop: [ALL]
  security_opt: [no-new-privileges]

# An arm as a run has it, serving MCP on standard input and output.
x-arm: &arm
  <<: *sealed
  profiles: [arms]
  pull_policy: never
  entrypoint: [python3, -m, bench.server, serve, --store=/store, --scratch=/tmp/scratch]
  user: bench
  init: true
  stdin_open: true
  tmpfs: ["/tmp:size=1g,mode=1777"]
  mem_limit: 6g
  cpus: 2
  pids_limit: 512

services:
  verify:
    <<: [*kit, *sealed]
    entrypoint: [sh, -c, '[ $$# -gt 0 ] || set -- results/*/; exec python -m bench verify "$$@"', verify]
    command: []
    volumes:
      - ./results:/work/results:ro
      - /tmp

  # Any `bench` command. It starts arms through the host's Docker engine, over which it has full control.
  driver:
    <<: *kit
    profiles: [driver]
    user: root
    environment: # A name with no value takes that of your shell, or of .env.
      ANTHROPIC_API_KEY:
      ANTHROPIC_BASE_URL:
      OPENAI_API_KEY:
      OPENAI_BASE_URL:
      BEDROCK_API_KEY:
      BEDROCK_BASE_URL:
      AWS_REGION:
      AWS_ACCESS_KEY_ID:
      AWS_SECRET_ACCESS_KEY:
      AWS_SESSION_TOKEN:
      VERTEX_API_KEY:
      VERTEX_BASE_URL:
      ANTHROPIC_VERTEX_PROJECT_ID:
      CLOUD_ML_REGION:
      BENCH_SUITE:
      BENCH_SEED:
      BENCH_DATA:
      BENCH_AGENT:
      BENCH_RUNTIME:
      BENCH_REPEATS:
      BENCH_JOBS:
      BENCH_MAX_TURNS:
      BENCH_EPISODE_SECONDS:
      BENCH_MAX_USD:
      BENCH_PROVIDER:
      BENCH_MODEL:
      BENCH_EFFORT:
      BENCH_MAX_TOKENS:
      BENCH_OMIT:
      BENCH_EXTRA_BODY:
      BENCH_MAX_RETRIES:
      BENCH_REQUEST_SECONDS:
      BENCH_PRICES:
      BENCH_CALL_SECONDS:
      BENCH_CALL_MEMORY_MB:
      BENCH_BASE_IMAGE:
      BENCH_TIMESCALEDB_DSN:
      BENCH_CACHE_DIR: /cache
    volumes:
      - /var/run/docker.sock:/var/run/docker.sock
      - ./results:/work/results:ro
      - ./runs:/work/runs
      - cache:/cache

  files:
    <<: *arm
    image: ts-agent-bench/files
    command: [--engine=files]
  duckdb:
    <<: *arm
    image: ts-agent-bench/duckdb
    command: [--engine=duckdb]
  duckdb-mcp:
    <<: *arm
    image: ts-agent-bench/duckdb
    command: [--engine=duckdb, --toolset=timeseries]
  timescaledb:
    <<: *arm
    image: ts-agent-bench/timescaledb
    command: [--engine=timescaledb]
    volumes: [/store]
  timescaledb-mcp:
    <<: *arm
    image: ts-agent-bench/timescaledb
    command: [--engine=timescaledb, --toolset=timeseries]
    volumes: [/store]
  timelake-sql:
    <<: *arm
    image: ts-agent-bench/timelake
    command: [--engine=timelake]
  timelake-mcp:
    <<: *arm
    image: ts-agent-bench/timelake
    command: [--engine=timelake, --toolset=timeseries]
  clickhouse:
    <<: *arm
    image: ts-agent-bench/clickhouse
    command: [--engine=clickhouse]
  clickhouse-mcp:
    <<: *arm
    image: ts-agent-bench/clickhouse
    command: [--engine=clickhouse, --toolset=timeseries]
  prometheus:
    <<: *arm
    image: ts-agent-bench/prometheus
    command: [--engine=prometheus]

volumes:
  cache:
