import pandas as pd

from tests.engines.cases import Cases
from tests.engines.cases.common import COUNT, ENDLESS, GREEDY
from tests.engines.cases.weeks import SECONDS, TIMES, S

A = 'r{tag="a"}'
START = int(TIMES[0].timestamp())
HOUR = S[: TIMES[0] + pd.Timedelta("1h")]
"""With both its ends."""
FIRST_TWO = f"{A}[{SECONDS[1]}s] @ {START + SECONDS[1]}"
LAST = START + SECONDS[-1]
RANGED = "# start=2026-01-06T00:00:00Z end=2026-01-07T00:00:00Z step=1h"


def doubled(times):
    """A label that doubles in length again and again. Prometheus's own limit counts only samples."""
    query = 'label_replace(vector(1), "a", "x", "", "")'
    for _ in range(times):
        query = f'label_join({query}, "a", "", "a", "a")'
    return query


def of_hour(function):
    return f"scalar({function}{A}[1h] @ {START + 3600}))"


ALL = '{__name__=~"plant_readings.*"}[1y]'
ENERGY = "max(plant_readings_kilowatt_hours_total)"
LABELLED = f'{ENERGY} * on() group_left(reading) count_values("reading", {ENERGY})'

CASES = Cases(
    versions=["prometheus"],
    query_tool=("execute_query", "query"),
    respelled={
        COUNT: "count(plant_tags_info)",
        ENDLESS: "count_over_time(sum_over_time(vector(time())[1d:1s])[60d:1s])",
        "SELECT count(*) AS n, sum(value) AS total FROM plant_readings": (
            f'sum(sum_over_time({ALL})) * on() group_left(n) count_values("n", sum(count_over_time({ALL})))'
        ),
        "SELECT value, time FROM plant_readings ORDER BY value DESC": (
            f"sort_desc(last_over_time(({LABELLED})[4d:10m]))"
        ),
        GREEDY: f"count({doubled(40)})",
        "SELECT ": "",
        " AS n": "",
    },
    claims={
        of_hour("avg_over_time("): [HOUR.mean()],
        of_hour("max_over_time("): [HOUR.max()],
        of_hour("quantile_over_time(0.95, "): [HOUR.quantile(0.95)],
        of_hour("stddev_over_time("): [HOUR.std(ddof=0)],
        of_hour("last_over_time("): [HOUR.iloc[-1]],
        f"count(count_over_time(r[1h] @ {START}))": [2],
        f"scalar(count_over_time({FIRST_TWO}))": [2],
        f"scalar(count_over_time({A}[59m59s999ms] offset -59m59s999ms @ 1767657600))": [(SECONDS < 3600).sum()],
        f"scalar({A} @ {START} offset -1h)": [HOUR.iloc[-1]],
        f"scalar(timestamp({A} @ {LAST + 300}))": [LAST],
        f"count({A} @ {LAST + 301}) or vector(0)": [0],
        f"max_over_time(vector(time() % 300)[1d:5m] @ {START + 7})": [0],
        "deriv(vector(2 * time())[1d:5m])": [2],
        'count(count_values("v", r))': [2],
        f"scalar(idelta({FIRST_TWO}))": [S.iloc[1] - S.iloc[0]],
        "irate(vector(time())[10m:5m])": [1],
        f"delta(vector(time())[11m:5m] @ {START}) + increase(vector(time())[11m:5m] @ {START})": [2 * 660],
        f"rate(vector(time())[11m:5m] @ {START}) * 660": [660],
        "count(r * on(tag) group_left(kind) last_over_time(tags_info[100y])) or vector(0)": [0],
        f"{RANGED}\nvector(time()) == {START + 3600}": ["2026-01-06T01:00:00Z", START + 3600],
    },
)
