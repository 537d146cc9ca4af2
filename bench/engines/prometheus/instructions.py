"""What the model is told of Prometheus."""

from collections.abc import Mapping

from bench.server.instructions import release


def instructions(versions: Mapping[str, str]) -> str:
    return f"""\
Data: Prometheus {release(versions["prometheus"])}, read-only, in UTC. Write PromQL. A table's numbers are metrics \
named after it, and its keys and quality codes are labels. Each row of a list is a series of an _info metric, with \
no regular samples: `r * on(tag) group_left(kind) last_over_time(tags_info[100y])`.

Time series: `r[1h]` gives raw samples. `avg_over_time`, `max_over_time`, `count_over_time`, `quantile_over_time`, \
`last_over_time` and `deriv` work on a range or a subquery such as `[1d:5m]`. `@ 1767657600` fixes a time, and \
`offset -1h` looks ahead. `timestamp` gives a sample's time, and `count_values` turns values into labels.

Take care:
- A range includes both ends. The hour from each step on is `[59m59s999ms] offset -59m59s999ms`.
- A plain selector gives the latest sample of the last 5 minutes, or nothing, so a subquery can repeat or skip \
samples. Its steps count from 1970.
- `rate`, `increase` and `delta` extrapolate. `idelta` and `irate` do not.
- `stddev_over_time` is of a population.
- A sample with another quality code is in another series.

Tools: start with list_metrics, then describe_metric and list_label_values. Query with execute_query or \
execute_range_query, and aggregate there rather than reading many rows. A query that you submit is an instant query, \
unless its first line is like `# start=2026-01-06T00:00:00Z end=2026-01-07T00:00:00Z step=1h`."""
