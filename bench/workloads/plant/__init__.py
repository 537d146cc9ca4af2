"""Pumps and compressors on production lines, as a process historian stores them: one narrow row per reading."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import pyarrow as pa

from bench.dataset import DatasetWriter
from bench.rng import Rng
from bench.workloads.base import Event, Workload
from bench.workloads.plant import bad_sensors, forgery
from bench.workloads.plant.history import versions
from bench.workloads.plant.instruments import FLOW, SUCTION
from bench.workloads.plant.layout import Machine, Sensor, Site, lay_out
from bench.workloads.plant.readings import Series, machine_series
from bench.workloads.plant.schedule import schedule
from bench.workloads.plant.tables import HISTORY, MACHINES, READINGS, TAGS
from bench.workloads.signals import timestamps


def _generate(writer: DatasetWriter, rng: Rng, scale: float) -> list[Event]:
    sites = lay_out(rng.child("layout"), scale)
    events: list[Event] = []
    for site in sites:
        planned = schedule(rng.child("schedule", site.name), site)
        events += planned + bad_sensors.plan(rng.child("bad sensors", site.name), site, planned)
    by_subject: dict[str, list[Event]] = defaultdict(list)
    for event in events:
        by_subject[event.subject].append(event)
    for site in sites:
        for line in site.lines:
            events += _write_line(writer, rng, site, line, by_subject)
    machines = [(site, machine) for site in sites for machine in site.machines]
    tags = [_tag_row(site, machine, sensor) for site, machine in machines for sensor in machine.sensors]
    writer.write(TAGS, pa.Table.from_pylist(tags))
    writer.write(MACHINES, pa.Table.from_pylist([_machine_row(site, machine) for site, machine in machines]))
    return events


def _write_line(
    writer: DatasetWriter, rng: Rng, site: Site, line: Sequence[Machine], events: Mapping[str, Sequence[Event]]
) -> list[Event]:
    """Returns the forgeries, which are planned on the finished readings."""
    readings, history, suction = [], [], {}
    for machine in line:
        for series in machine_series(rng, machine, events[machine.id]):
            readings.append(series)
            if series.sensor.signal is SUCTION:
                suction[machine.id] = series
            if series.sensor.signal is FLOW:
                for batch, arrived in versions(rng.child("arrivals", machine.id), series, events[machine.id]):
                    history.append(_rows(batch).append_column("arrived", timestamps(arrived)))
    forgeries = forgery.forge(rng.child("forgery", line[0].id), site, suction)
    writer.write(READINGS, pa.concat_tables(map(_rows, readings)))
    writer.write(HISTORY, pa.concat_tables(history).sort_by([(key, "ascending") for key in ("tag", "time", "arrived")]))
    return forgeries


def _rows(series: Series) -> pa.Table:
    tag = pa.repeat(series.sensor.tag, len(series.times))
    return pa.table({"time": timestamps(series.times), "tag": tag, "value": series.values, "quality": series.quality})


def _tag_row(site: Site, machine: Machine, sensor: Sensor) -> dict[str, object]:
    signal = sensor.signal
    subject = f"{signal.name.capitalize()} of {machine.kind} {machine.position}"
    return {
        "tag": sensor.tag,
        "machine": machine.id,
        "site": site.name,
        "line": machine.line,
        "code": signal.code,
        "description": f"{subject}: {signal.remark}" if signal.remark else subject,
        "unit": sensor.unit.name,
        "period_s": sensor.period,
        "hi_limit": sensor.limit and round(sensor.unit.from_base(sensor.limit), max(0, sensor.unit.places - 2)),
    }


def _machine_row(site: Site, machine: Machine) -> dict[str, object]:
    return {
        "machine": machine.id,
        "site": site.name,
        "tz": site.zone,
        "line": machine.line,
        "kind": machine.kind,
        "pos": machine.position,
        **{utility.kind: utility.id for utility in site.utilities if machine.id in utility.machines},
    }


WORKLOAD = Workload("plant", _generate)
