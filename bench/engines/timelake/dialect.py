"""Where Timelake's SQL differs from the standard forms."""

from bench.server.dialect import Dialect

DIALECT = Dialect(
    micros="CAST({0} AS BIGINT)",
    # An alias or a filter beneath the window loses the index. The LIMIT keeps a filter from being pushed there.
    newest_rows="SELECT * FROM (SELECT *, row_number() OVER (PARTITION BY {key} ORDER BY {time} DESC) AS _place "
    f"FROM {{table}}) WHERE _place = 1 LIMIT {2**62}",
)
