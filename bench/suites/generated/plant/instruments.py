"""What the plant measures, and the units that its instruments report in."""

from dataclasses import dataclass

from ..signals import Unit

# The first of each is the base unit, in which signals are modelled.
PRESSURE = (Unit("bar", 3), Unit("kPa", 1, 100.0), Unit("psi", 2, 14.503773773))
FLOW_RATE = (Unit("m3/h", 2), Unit("L/min", 1, 1000 / 60), Unit("L/s", 3, 1 / 3.6))
TEMPERATURE = (Unit("degC", 2), Unit("degF", 2, 1.8, 32.0))
VELOCITY = (Unit("mm/s", 3),)
WORK = (Unit("kWh", 1), Unit("MWh", 4, 0.001))


@dataclass(frozen=True)
class Signal:
    code: str
    name: str
    units: tuple[Unit, ...]
    every: int | None = 1
    """Readings come once in this many of the plant's sampling periods, or on change if None."""
    only_on: str | None = None
    remark: str = ""


SUCTION = Signal("PT1", "suction pressure", PRESSURE, only_on="pump")
DISCHARGE = Signal("PT2", "discharge pressure", PRESSURE)
FLOW = Signal("FT1", "flow", FLOW_RATE)
BEARING = Signal("TT1", "bearing temperature", TEMPERATURE)
WINDING = Signal("TT2", "motor winding temperature", TEMPERATURE, every=2)
OIL = Signal("TT3", "oil temperature", TEMPERATURE, only_on="compressor")
VIBRATION = Signal("VT1", "vibration", VELOCITY, every=2)
ENERGY = Signal("JQ1", "energy meter", WORK, remark="cumulative, and restarts from zero when serviced")
STATE = Signal(
    "XS1",
    "run state",
    (Unit("code", 0),),
    every=None,
    remark="0 stopped, 1 running, 2 tripped; logged on change and repeated every 6 hours",
)

SIGNALS = (FLOW, ENERGY, SUCTION, DISCHARGE, BEARING, WINDING, OIL, VIBRATION, STATE)
"""In the order of their codes, which is the order in which rows are written."""
