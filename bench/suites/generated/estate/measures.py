"""What is measured, and in which unit each company stores it. Signals are made in the first unit of their quantity."""

from dataclasses import dataclass

from ..signals import Unit


@dataclass(frozen=True)
class Quantity:
    letter: str
    """In tags."""
    units: tuple[Unit, ...]
    """By company, and round again if there are fewer."""

    def unit(self, lineage: int) -> Unit:
        return self.units[lineage % len(self.units)]


_CELSIUS, _MM_S, _KW = Unit("degC", 2), Unit("mm/s", 2), Unit("kW", 1)

PRESSURE = Quantity("P", (Unit("bar", 3), Unit("psi", 2, 14.503773773), Unit("kPa", 1, 100), Unit("MPa", 4, 0.1)))
LOSS = Quantity("P", (Unit("mbar", 1), Unit("psi", 3, 0.014503773773), Unit("kPa", 2, 0.1)))
TEMPERATURE = Quantity("T", (_CELSIUS, Unit("degF", 2, 1.8, 32), _CELSIUS, _CELSIUS))
FLOW = Quantity("F", (Unit("m3/h", 2), Unit("gal/min", 1, 4.402867539), Unit("L/s", 3, 1 / 3.6)))
VOLUME = Quantity("F", (Unit("m3", 3), Unit("gal", 1, 264.172052358), Unit("L", 0, 1000)))
ENERGY = Quantity("E", (Unit("kWh", 1), Unit("kWh", 1), Unit("MWh", 4, 0.001)))
POWER = Quantity("J", (_KW, Unit("hp", 1, 1.34102209), _KW, _KW))
VIBRATION = Quantity("V", (_MM_S, Unit("in/s", 4, 1 / 25.4), _MM_S, _MM_S))
CURRENT = Quantity("I", (Unit("A", 1),))
SHARE = Quantity("L", (Unit("%", 2),))
DENSITY = Quantity("D", (Unit("kg/m3", 1), Unit("g/cm3", 4, 0.001)))
DURATION = Quantity("K", (Unit("s", 1),))
CODE = Quantity("X", (Unit("", 0),))

_BY_WORD = {
    "differential": LOSS,
    "pressure": PRESSURE,
    "temperature": TEMPERATURE,
    "flow": FLOW,
    "water": VOLUME,
    "energy": ENERGY,
    "power": POWER,
    "vibration": VIBRATION,
    "current": CURRENT,
    "density": DENSITY,
    "time": DURATION,
    **dict.fromkeys(("level", "humidity", "position", "moisture", "speed"), SHARE),
    **dict.fromkeys(("state", "number"), CODE),
}


def quantity_of(measure: str) -> Quantity:
    """By the first word that names one."""
    return next(_BY_WORD[word] for word in measure.split() if word in _BY_WORD)
