"""Statements that the suite and several engines' cases share."""

COUNT = "SELECT count(*) AS n FROM plant_tags"
PRODUCT = "FROM plant_readings a, plant_readings b, plant_readings c, plant_readings d"
ENDLESS = f"SELECT sum(a.value * b.value + c.value * d.value) {PRODUCT}"
GREEDY = f"SELECT array_agg(repeat(a.tag, 5000) || b.tag || c.tag || d.tag) {PRODUCT}"

READS_LIKE_POSTGRESQL = [f"-- old line end\r{COUNT}", f"/*! no hint */ {COUNT}"]
PLAN_OPTIONS = [f"EXPLAIN (FORMAT JSON) {COUNT}", f"EXPLAIN (ANALYZE, /* ) */ FORMAT 'json') ({COUNT}); -- pg_stats"]

UUID = "122bceec-31c5-420d-8747-1b1253fa0847"
VALUES_LIKE_POSTGRESQL = {
    "'infinity'::DATE": "infinity",
    "'-infinity'::TIMESTAMP": "-infinity",
    "'infinity'::TIMESTAMPTZ": "infinity",
    "DATE '9999-12-31'": "9999-12-31",
    "TIMESTAMPTZ '0001-01-01 00:00:00+00'": "0001-01-01T00:00:00Z",
    "DATE '12000-01-02'": "12000-01-02",
    "DATE '0001-01-01' - 1": "0001-12-31 BC",
    "TIMESTAMPTZ '12000-01-02 03:04:05.5+00'": "12000-01-02T03:04:05.5Z",
    "TIMESTAMP '0001-01-01' - INTERVAL '1 hour'": "0001-12-31T23:00:00 BC",
    "TIME '24:00:00'": "24:00:00",
    "TIMETZ '01:02:03+05:30'": "01:02:03+05:30",
    "INTERVAL '1 day 0.25 seconds'": "86400.25 seconds",
    "INTERVAL '-0.5 seconds'": "-0.5 seconds",
    "INTERVAL '1 year 2 months'": "14 months",
    "INTERVAL '1 month' - INTERVAL '1 day' + INTERVAL '1 second'": "1 months -86399 seconds",
    "INTERVAL '2000000000 days'": "172800000000000 seconds",
    "INTERVAL '-3000000 hours'": "-10800000000 seconds",
    "0.1::REAL": "0.1",
    f"'{UUID}'::UUID": UUID,
    "'1'::BIT": "1",
    "'ab'::BYTEA": "\\x6162",
    """'{"a": [1e400, null]}'::JSON""": '{"a": [1e400, null]}',
    "'null'::JSON": "null",
    "ARRAY['infinity'::DATE, DATE '2026-01-01', NULL]": '["infinity", 2026-01-01, NULL]',
    "ARRAY[ARRAY[INTERVAL '1 month', INTERVAL '-90 minutes']]": '[["1 months", -5400 seconds]]',
    f"ARRAY['{UUID}'::UUID]": f'["{UUID}"]',
}
