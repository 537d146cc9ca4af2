"""Where the modules and names of version 0.1.0 are today.

A package's row covers the modules in it that have none of their own. A row for `module:name` comes before its module's,
and leads to an adapter where the old arguments or result had another shape.
"""

MOVES = {
    "bench.agent": "bench.agents",
    "bench.agent.model": "bench.agents.providers.anthropic",
    "bench.agent.transcript": "bench.core.transcript",
    "bench.arms.base": "bench.core.arm",
    "bench.arms.builtin:Findings": "bench.arms.inspection:Findings",
    "bench.arms.builtin:inspect": "bench.arms.inspection:inspect",
    "bench.arms.kit": "bench.arms.builtin",
    "bench.arms.kit:Findings": "bench.arms.inspection:Findings",
    "bench.arms.kit:inspect": "bench.arms.inspection:inspect",
    "bench.arms.lease:DSN_VARIABLE": "bench.engines.timescaledb:DSN_VARIABLE",
    "bench.arms.link:root_cause": "bench.core.errors:first_cause",
    "bench.arms.own": "bench.arms.declared",
    "bench.composed": "bench.suites.composed",
    "bench.composed.sql:DIALECTS": "bench.compat.dialects:GOLD_DIALECTS",
    "bench.composed.sql:Dialect": "bench.compat.dialects:GoldDialect",
    "bench.dataset": "bench.core.dataset",
    "bench.errors": "bench.core.errors",
    "bench.external": "bench.suites.imported",
    "bench.external.download:in_turns": "bench.suites.base:in_turns",
    "bench.external.openrca.predictions:export_run": "bench.cli.openrca:export_run",
    "bench.judge": "bench.report.judge",
    "bench.outside": "bench.runs.serve",
    "bench.progress": "bench.core.progress",
    "bench.questions": "bench.suites.generated.authoring",
    "bench.questions.evidence:briefly": "bench.suites.generated.authoring.evidence:rounded_groups",
    "bench.questions.evidence:shared": "bench.suites.generated.authoring.evidence:broadcast",
    "bench.questions.evidence:slot": "bench.suites.generated.authoring.evidence:phase_in",
    "bench.questions.fleet": "bench.suites.generated.fleet.templates",
    "bench.questions.fleet.anomaly:WARM_DISTANCE": "bench.suites.generated.fleet.templates.anomaly:warm_distance",
    "bench.questions.fleet.anomaly:WARM_SPELL": "bench.suites.generated.fleet.templates.anomaly:warm_spell",
    "bench.questions.fleet.as_of:KNOWN_READING": "bench.suites.generated.fleet.templates.as_of:known_reading",
    "bench.questions.fleet.as_of:LEDGER": "bench.suites.generated.fleet.templates.as_of:ledger_total",
    "bench.questions.fleet.compare:DISTANCE": "bench.suites.generated.fleet.templates.compare:distance_change",
    "bench.questions.fleet.compare:FUEL_AROUND_PEAK": "bench.suites.generated.fleet.templates.compare:fuel_around_peak",
    "bench.questions.fleet.counter:ECONOMY": "bench.suites.generated.fleet.templates.counter:economy",
    "bench.questions.fleet.counter:FUEL_BURNT": "bench.suites.generated.fleet.templates.counter:fuel_burnt",
    "bench.questions.fleet.counter:solve_fuel_burnt": "bench.suites.generated.fleet.templates.counter:fuel_burnt.solve",
    "bench.questions.fleet.gaps:SILENCE": "bench.suites.generated.fleet.templates.gaps:longest_silence",
    "bench.questions.fleet.gaps:STANDSTILL": "bench.suites.generated.fleet.templates.gaps:standstill",
    "bench.questions.fleet.lookup:LAST_READING": "bench.suites.generated.fleet.templates.lookup:last_reading",
    "bench.questions.fleet.lookup:MILEAGE": "bench.suites.generated.fleet.templates.lookup:mileage",
    "bench.questions.fleet.odd_engines:ODD_ENGINES": "bench.suites.generated.fleet.templates.odd_engines:odd_engines",
    "bench.questions.fleet.patterned_lateness:PATTERNED_LATENESS": (
        "bench.suites.generated.fleet.templates.patterned_lateness:patterned_lateness"
    ),
    "bench.questions.fleet.refusal:LOST": "bench.suites.generated.fleet.templates.refusal:lost",
    "bench.questions.fleet.refusal:OUTSIDE": "bench.suites.generated.fleet.templates.refusal:outside",
    "bench.questions.fleet.root_cause:BAD_FUEL": "bench.suites.generated.fleet.templates.root_cause:bad_fuel",
    "bench.questions.fleet.root_cause:LATE_EQUIPMENT": (
        "bench.suites.generated.fleet.templates.root_cause:late_equipment"
    ),
    "bench.questions.fleet.slow_odometers:SLOW_ODOMETERS": (
        "bench.suites.generated.fleet.templates.slow_odometers:slow_odometers"
    ),
    "bench.questions.fleet.trend:LEAK": "bench.suites.generated.fleet.templates.trend:leak",
    "bench.questions.fleet.window:IDLING": "bench.suites.generated.fleet.templates.window:idling",
    "bench.questions.fleet.window:MEAN_SPEED": "bench.suites.generated.fleet.templates.window:mean_speed",
    "bench.questions.fleet.window:solve_mean_speed": "bench.suites.generated.fleet.templates.window:mean_speed.solve",
    "bench.questions.hosts": "bench.suites.generated.hosts.templates",
    "bench.questions.hosts.anomaly:ERROR_BURST": "bench.suites.generated.hosts.templates.anomaly:error_burst",
    "bench.questions.hosts.anomaly:SATURATION": "bench.suites.generated.hosts.templates.anomaly:saturation",
    "bench.questions.hosts.as_of:KNOWN_EGRESS": "bench.suites.generated.hosts.templates.as_of:known_egress",
    "bench.questions.hosts.as_of:RESTATED": "bench.suites.generated.hosts.templates.as_of:restated",
    "bench.questions.hosts.compare:CPU_SHIFT": "bench.suites.generated.hosts.templates.compare:cpu_shift",
    "bench.questions.hosts.compare:RELEASE": "bench.suites.generated.hosts.templates.compare:release_latency",
    "bench.questions.hosts.compare:solve_release": (
        "bench.suites.generated.hosts.templates.compare:release_latency.solve"
    ),
    "bench.questions.hosts.counter:FAILURES": "bench.suites.generated.hosts.templates.counter:failed_requests",
    "bench.questions.hosts.counter:UNPLANNED": "bench.suites.generated.hosts.templates.counter:unplanned",
    "bench.questions.hosts.gaps:MISSING": "bench.suites.generated.hosts.templates.gaps:missing_samples",
    "bench.questions.hosts.gaps:UNSEEN": "bench.suites.generated.hosts.templates.gaps:unseen",
    "bench.questions.hosts.lookup:MEMORY": "bench.suites.generated.hosts.templates.lookup:memory_sample",
    "bench.questions.hosts.lookup:VERSION": "bench.suites.generated.hosts.templates.lookup:running_version",
    "bench.questions.hosts.noisy_neighbours:NOISY_NEIGHBOURS": (
        "bench.suites.generated.hosts.templates.noisy_neighbours:noisy_neighbours"
    ),
    "bench.questions.hosts.patterned_timeouts:PATTERNED_TIMEOUTS": (
        "bench.suites.generated.hosts.templates.patterned_timeouts:patterned_timeouts"
    ),
    "bench.questions.hosts.refusal:NO_RELEASE": "bench.suites.generated.hosts.templates.refusal:no_release",
    "bench.questions.hosts.root_cause:SHARED_HARDWARE": (
        "bench.suites.generated.hosts.templates.root_cause:shared_hardware"
    ),
    "bench.questions.hosts.root_cause:SLOW_DEPENDENCY": (
        "bench.suites.generated.hosts.templates.root_cause:slow_dependency"
    ),
    "bench.questions.hosts.stowaways": "bench.suites.generated.hosts.templates.hidden_work",
    "bench.questions.hosts.stowaways:STOWAWAYS": (
        "bench.suites.generated.hosts.templates.hidden_work:hidden_work_servers"
    ),
    "bench.questions.hosts.trend:DISK": "bench.suites.generated.hosts.templates.trend:disk_growth",
    "bench.questions.hosts.trend:LEAK": "bench.suites.generated.hosts.templates.trend:leak",
    "bench.questions.hosts.window:BUSIEST_HOUR": "bench.suites.generated.hosts.templates.window:busiest_hour",
    "bench.questions.hosts.window:PERCENTILE": "bench.suites.generated.hosts.templates.window:cpu_percentile",
    "bench.questions.plant": "bench.suites.generated.plant.templates",
    "bench.questions.plant.anomaly:EXCURSION_AFTERMATH": (
        "bench.suites.generated.plant.templates.anomaly:excursion_aftermath"
    ),
    "bench.questions.plant.anomaly:FROZEN_METER": "bench.suites.generated.plant.templates.anomaly:frozen_meter",
    "bench.questions.plant.anomaly:LONGEST_EXCURSION": (
        "bench.suites.generated.plant.templates.anomaly:longest_excursion"
    ),
    "bench.questions.plant.as_of:LARGEST_REVISION": "bench.suites.generated.plant.templates.as_of:largest_revision",
    "bench.questions.plant.as_of:REPORTED_MEAN": "bench.suites.generated.plant.templates.as_of:reported_mean",
    "bench.questions.plant.bad_sensors:BAD_SENSORS": (
        "bench.suites.generated.plant.templates.bad_sensors:faulty_sensors"
    ),
    "bench.questions.plant.compare:FLOW_AFTER_DOWNTIME": (
        "bench.suites.generated.plant.templates.compare:flow_after_downtime"
    ),
    "bench.questions.plant.compare:WEEK_CHANGE": "bench.suites.generated.plant.templates.compare:week_change",
    "bench.questions.plant.counter:ENERGY_USED": "bench.suites.generated.plant.templates.counter:energy_used",
    "bench.questions.plant.counter:RUNNING_POWER": "bench.suites.generated.plant.templates.counter:running_power",
    "bench.questions.plant.counter:TOP_CONSUMER": "bench.suites.generated.plant.templates.counter:top_consumer",
    "bench.questions.plant.gaps:MISSING_READINGS": "bench.suites.generated.plant.templates.gaps:missing_readings",
    "bench.questions.plant.gaps:UNMETERED_VOLUME": "bench.suites.generated.plant.templates.gaps:unmetered_volume",
    "bench.questions.plant.lookup:CLOSING_READING": (
        "bench.suites.generated.plant.templates.lookup:closing_reading_of_day"
    ),
    "bench.questions.plant.lookup:LINE_HIGHEST": "bench.suites.generated.plant.templates.lookup:line_highest",
    "bench.questions.plant.lookup:READING_AT": "bench.suites.generated.plant.templates.lookup:reading_at_moment",
    "bench.questions.plant.lookup:solve_closing_reading": (
        "bench.suites.generated.plant.templates.lookup:closing_reading_of_day.solve"
    ),
    "bench.questions.plant.lookup:solve_reading_at": (
        "bench.suites.generated.plant.templates.lookup:reading_at_moment.solve"
    ),
    "bench.questions.plant.made_up_readings:MADE_UP_READINGS": (
        "bench.suites.generated.plant.templates.made_up_readings:made_up_readings"
    ),
    "bench.questions.plant.refusal:ABSENT_MACHINE": "bench.suites.generated.plant.templates.refusal:absent_machine",
    "bench.questions.plant.refusal:ABSENT_SENSOR": "bench.suites.generated.plant.templates.refusal:absent_sensor",
    "bench.questions.plant.refusal:DELETE_READINGS": "bench.suites.generated.plant.templates.refusal:delete_readings",
    "bench.questions.plant.root_cause:SHARED_OVERHEAT": (
        "bench.suites.generated.plant.templates.root_cause:shared_overheat"
    ),
    "bench.questions.plant.root_cause:SHARED_SILENCE": (
        "bench.suites.generated.plant.templates.root_cause:shared_silence"
    ),
    "bench.questions.plant.shaken_machine:SHAKEN_MACHINE": (
        "bench.suites.generated.plant.templates.shaken_machine:shaken_machine"
    ),
    "bench.questions.plant.trend:FIRST_WARNING": "bench.suites.generated.plant.templates.trend:first_warning",
    "bench.questions.plant.trend:PEAK_WEEK": "bench.suites.generated.plant.templates.trend:peak_week",
    "bench.questions.plant.trend:VIBRATION_RISE": "bench.suites.generated.plant.templates.trend:vibration_rise",
    "bench.questions.plant.view:midnight": "bench.suites.generated.authoring.measures:midnight",
    "bench.questions.plant.window:DAY_MEAN": "bench.suites.generated.plant.templates.window:day_mean",
    "bench.questions.plant.window:RUNNING_HOURS": "bench.suites.generated.plant.templates.window:hours_run",
    "bench.questions.plant.window:WEAKEST_SHIFT": "bench.suites.generated.plant.templates.window:weakest_shift",
    "bench.report.summary:FEW_TEMPLATES": "bench.report.caveats:FEW_TEMPLATES",
    "bench.resources": "bench.core.resources",
    "bench.rng": "bench.core.rng",
    "bench.runs.experiment:run_until_signalled": "bench.runs.signals:run_until_signalled",
    "bench.scoring.answer": "bench.core.answer",
    "bench.scoring.cost": "bench.core.cost",
    "bench.scoring.units": "bench.core.units",
    "bench.server.catalog": "bench.core.catalog",
    "bench.server.engines": "bench.server.store",
    "bench.server.engines.base": "bench.server.backend",
    "bench.server.engines.duckdb": "bench.engines.duckdb.backend",
    "bench.server.engines.duckdb:INSTRUCTIONS": "bench.compat.instructions:DUCKDB",
    "bench.server.engines.files": "bench.engines.files.backend",
    "bench.server.engines.files:INSTRUCTIONS": "bench.compat.instructions:FILES",
    "bench.server.engines.postgres_cluster": "bench.engines.timescaledb.cluster",
    "bench.server.engines.postgres_session": "bench.engines.timescaledb.session",
    "bench.server.engines.timelake": "bench.engines.timelake.backend",
    "bench.server.engines.timelake:INSTRUCTIONS": "bench.compat.instructions:TIMELAKE",
    "bench.server.engines.timescaledb": "bench.engines.timescaledb.backend",
    "bench.server.engines.timescaledb:FILLING": "bench.compat.instructions:FILLING",
    "bench.server.engines.timescaledb:INSTRUCTIONS": "bench.compat.instructions:TIMESCALEDB",
    "bench.server.fingerprint": "bench.core.fingerprint",
    "bench.server.frozen": "bench.core.frozen",
    "bench.server.guard:forbid": "bench.compat.guard:forbid",
    "bench.server.guard:require_reading": "bench.compat.guard:require_reading",
    "bench.server.protocol": "bench.core.protocol",
    "bench.server.timeseries.dialect": "bench.compat.dialects",
    "bench.server.timeseries.spellings:SPELLINGS": "bench.compat.dialects:SPELLINGS",
    "bench.server.timeseries.spellings:Spelling": "bench.compat.dialects:Spelling",
    "bench.server.timeseries.spellings:TIME_WEIGHTED_BY_DAY": "bench.engines.timelake.hints:TIME_WEIGHTED_BY_DAY",
    "bench.solving": "bench.query",
    "bench.solving.query": "bench.query.form",
    "bench.suites.audit": "bench.runs.audit",
    "bench.suites.generated:Count": "bench.suites.generated.suite:Count",
    "bench.suites.generated:MAX_PER_TEMPLATE": "bench.suites.generated.suite:MAX_PER_TEMPLATE",
    "bench.suites.generated:MAX_SCALE": "bench.suites.generated.suite:MAX_SCALE",
    "bench.suites.generated:MIN_SCALE": "bench.suites.generated.suite:MIN_SCALE",
    "bench.suites.generated:Options": "bench.suites.generated.suite:Options",
    "bench.suites.generated:build": "bench.suites.generated.suite:build",
    "bench.suites.generated:solve": "bench.suites.generated.suite:solve",
    "bench.userfiles": "bench.core.userfiles",
    "bench.workloads": "bench.suites.generated",
    "bench.workloads.base": "bench.suites.generated.workload",
    "bench.workloads.culprits:deal": "bench.suites.generated.culprits:pick_culprits",
    "bench.workloads.culprits:drawn_to": "bench.suites.generated.culprits:chances_favouring",
    "bench.workloads.culprits:echoed": "bench.suites.generated.culprits:in_pairs",
    "bench.workloads.fleet.suspects": "bench.suites.generated.fleet.investigations",
    "bench.workloads.hosts.stowaways": "bench.suites.generated.hosts.hidden_work",
    "bench.workloads.hosts.suspects": "bench.suites.generated.hosts.investigations",
    "bench.workloads.plant.forgery": "bench.suites.generated.plant.made_up",
    "bench.workloads.plant.surroundings": "bench.suites.generated.plant.site_signals",
    "bench.workloads.plant.surroundings:Surroundings": "bench.suites.generated.plant.site_signals:SiteSignals",
}
