"""How people at the plant name machines, times and units."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo

from ...authoring import Rng, decimals, wording
from ...authoring.wording import Precision, ordinal
from ...signals import Unit
from ..instruments import Signal
from .view import Machine, Plant, around

MACHINE_ID = "Name the machine by its ID."
WHETHER_RUNNING = "whether or not the machine was running"

_WRITTEN = {"degC": "°C", "degF": "°F", "m3/h": "m³/h"}
_PLACES = {"kPa": 0, "psi": 1, "L/min": 1}


@dataclass(frozen=True)
class Clock:
    """The zone in which a question gives its times."""

    zone: tzinfo
    words: str

    def moment(self, time: datetime) -> str:
        return f"{wording.clock(time, self.zone)} ({self.words})"

    def period(self, rng: Rng, start: datetime, end: datetime) -> str:
        return wording.period(rng, start, end, self.zone, self.words)


def local_clock(rng: Rng, machine: Machine) -> Clock:
    return Clock(machine.zone, rng.choice(["the site's local time", wording.zone_name(machine.zone)]))


def any_clock(rng: Rng, machine: Machine) -> Clock:
    return Clock(UTC, "UTC") if rng.chance(0.5) else local_clock(rng, machine)


def around_event(
    plant: Plant, rng: Rng, kind: str, least: timedelta, most: timedelta
) -> tuple[Machine, Clock, datetime, datetime]:
    """A machine that met such an event, a clock to ask by, and a period with these margins around the event."""
    event, machine = plant.any_event(rng, kind)
    times = any_clock(rng, machine)
    return machine, times, *around(rng, [event], times.zone, least, most)


def line_name(rng: Rng, machine: Machine) -> str:
    return rng.choice([f"line {machine.line} at {machine.site}", f"{machine.site}'s line {machine.line}"])


def machine_name(rng: Rng, machine: Machine) -> str:
    if rng.chance(0.15):
        return f"machine {machine.id}"
    which = rng.choice([f"the {ordinal(machine.position)} {machine.kind}", f"{machine.kind} {machine.position}"])
    return f"{which} on {line_name(rng, machine)}"


def sensor_name(rng: Rng, machine: Machine, signal: Signal) -> str:
    return f"the {signal.name} of {machine_name(rng, machine)}"


def good_only(rng: Rng) -> str:
    return rng.choice(
        [
            "Use only readings whose quality is good.",
            "Leave out every reading whose quality is not good.",
            "Only good-quality readings count.",
        ]
    )


def in_unit(unit: Unit) -> Precision:
    """`in °C, to 2 decimal places`"""
    precision = decimals(_PLACES.get(unit.name, 2))
    return Precision(f"in {_WRITTEN.get(unit.name, unit.name)}, {precision.words}", precision.tolerance)
