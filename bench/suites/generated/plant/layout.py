"""Sites, lines, machines and their sensors."""

import math
from dataclasses import dataclass
from itertools import combinations
from string import ascii_uppercase

from bench.core.rng import Rng

from ..signals import MINUTE, Unit, epoch
from . import instruments as io
from .instruments import Signal
from .tables import END, START

LINES_AT_SCALE_ONE = 8
MACHINES_PER_LINE = 6
BLOCK_READINGS = 2016
UTILITIES = ("fdr", "cwl", "gw")

_ZONES = {
    "Kassel": "Europe/Berlin",
    "Joliet": "America/Chicago",
    "Pune": "Asia/Kolkata",
    "Ulsan": "Asia/Seoul",
    "Bilbao": "Europe/Madrid",
    "Dayton": "America/New_York",
    "Nagoya": "Asia/Tokyo",
    "Gdansk": "Europe/Warsaw",
    "Ogden": "America/Denver",
    "Tampere": "Europe/Helsinki",
    "Rayong": "Asia/Bangkok",
    "Fresno": "America/Los_Angeles",
    "Linz": "Europe/Vienna",
    "Sarnia": "America/Toronto",
    "Wuxi": "Asia/Shanghai",
    "Modena": "Europe/Rome",
}
_USUAL_LEVELS = {
    io.SUCTION: (1.2, 2.2),
    io.DISCHARGE: (5.6, 6.8),
    io.FLOW: (30.0, 70.0),
    io.BEARING: (55.0, 66.0),
    io.WINDING: (72.0, 85.0),
    io.OIL: (46.0, 54.0),
    io.VIBRATION: (2.0, 4.4),
    io.ENERGY: (38.0, 52.0),  # Power, in kW.
    io.STATE: (1.0, 1.0),
}
_ALARM_HEADROOM = {io.DISCHARGE: 1.5, io.BEARING: 22.0, io.WINDING: 22.0, io.OIL: 22.0, io.VIBRATION: 4.5}


@dataclass(frozen=True)
class Sensor:
    tag: str
    signal: Signal
    unit: Unit
    period: int | None
    level: float
    """The usual value while the machine runs, in the base unit."""

    @property
    def limit(self) -> float | None:
        """The high alarm limit, in the base unit."""
        headroom = _ALARM_HEADROOM.get(self.signal)
        return None if headroom is None else self.level + headroom


@dataclass(frozen=True)
class Machine:
    id: str
    line: str
    kind: str
    position: int
    sensors: tuple[Sensor, ...]


@dataclass(frozen=True)
class Utility:
    """A feeder, cooling loop or gateway."""

    id: str
    kind: str
    machines: tuple[str, ...]


@dataclass(frozen=True)
class Site:
    name: str
    zone: str
    period: int
    lines: tuple[tuple[Machine, ...], ...]
    utilities: tuple[Utility, ...]

    @property
    def machines(self) -> list[Machine]:
        return [machine for line in self.lines for machine in line]

    @property
    def blocks(self) -> list[tuple[int, int]]:
        """The starts and ends of the periods that investigations ask about. Each holds the same number of readings."""
        length = BLOCK_READINGS * self.period
        return [(start, start + length) for start in range(epoch(START), epoch(END) - length + 1, length)]


def lay_out(rng: Rng, scale: float) -> list[Site]:
    """A larger scale has more lines. Below two lines' worth, it is the sampling that thins out instead."""
    minutes = next((each for each in (10, 15, 20) if LINES_AT_SCALE_ONE * scale * each / 10 >= 2), 30)
    lines = max(2, round(LINES_AT_SCALE_ONE * scale * minutes / 10))
    names = list(_ZONES)[: max(2, math.ceil(lines / 3))]
    return [
        _site(rng.child(name), name, len(range(index, lines, len(names))), minutes * MINUTE)
        for index, name in enumerate(names)
    ]


def _site(rng: Rng, name: str, line_count: int, period: int) -> Site:
    code = name[:3].upper()
    lines = tuple(_line(rng.child(letter), code, letter, period) for letter in ascii_uppercase[:line_count])
    machines = [machine.id for line in lines for machine in line]
    return Site(name, _ZONES[name], period, lines, _utilities(rng, code, machines))


def _line(rng: Rng, site_code: str, letter: str, period: int) -> tuple[Machine, ...]:
    pumps = rng.integer(3, 5)
    units = {signal: rng.shuffled((signal.units * MACHINES_PER_LINE)[:MACHINES_PER_LINE]) for signal in io.SIGNALS}
    machines: list[Machine] = []
    for kind, count in (("compressor", MACHINES_PER_LINE - pumps), ("pump", pumps)):
        for position in range(1, count + 1):
            name = f"{site_code}-{letter}-{kind[0].upper()}{position}"
            sensors = tuple(
                Sensor(
                    tag=f"{name}.{signal.code}",
                    signal=signal,
                    unit=units[signal][len(machines)],
                    period=signal.every and signal.every * period,
                    level=rng.uniform(*_USUAL_LEVELS[signal]),
                )
                for signal in io.SIGNALS
                if signal.only_on in (None, kind)
            )
            machines.append(Machine(name, letter, kind, position, sensors))
    return tuple(machines)


def _utilities(rng: Rng, site_code: str, machines: list[str]) -> tuple[Utility, ...]:
    """They cut across lines and each other, so the machines that a fault reaches point to exactly one."""
    count = max(2, len(machines) // MACHINES_PER_LINE)
    while True:
        utilities = tuple(
            Utility(f"{site_code}-{kind.upper()}{index + 1}", kind, tuple(sorted(order[index::count])))
            for kind in UTILITIES
            for order in [rng.shuffled(machines)]
            for index in range(count)
        )
        if all(one.machines != other.machines for one, other in combinations(utilities, 2)):
            return utilities
