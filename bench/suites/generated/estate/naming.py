"""How each company names its tags and words their descriptions."""

from .sites import Style

HIGH_LIMIT, LOW_LIMIT, SETPOINT, DEADBAND = "high alarm limit", "low alarm limit", "setpoint", "alarm deadband"
SETTINGS = (HIGH_LIMIT, LOW_LIMIT, SETPOINT, DEADBAND)

ABBREVIATIONS = {
    "compressor": "comp",
    "condenser": "cond",
    "differential": "diff",
    "discharge": "disch",
    "evaporator": "evap",
    "pressure": "press",
    "suction": "suct",
    "temperature": "temp",
    "vibration": "vib",
}
"""Each is the start of its word."""

_SUFFIXES: dict[Style, tuple[str, ...]] = {
    "kks": ("_XH01", "_XH52", "_XC01", "_XC07"),
    "isa": (".PVHI", ".PVLO", ".SP", ".DB"),
    "plc": (".P1", ".P2", ".P3", ".P4"),
    "mnemonic": ("_H", "_L", "_SP", "_HYS"),
}
_KKS_SYSTEMS = ("LAB", "LAC", "PAB", "LCB", "QEA", "GHC", "SAM", "EGB")


def tag_name(style: Style, asset: str, letter: str, serial: int) -> str:
    """`serial` has four digits, and is the site's only one."""
    match style:
        case "kks":
            system = _KKS_SYSTEMS[sum(asset.rstrip("0123456789").encode()) % len(_KKS_SYSTEMS)]
            return f"{serial // 1000}0{system}{serial // 10 % 100:02}C{letter}{serial % 10 + 1:03}"
        case "isa":
            return f"{letter}IC-{serial}.PV"
        case "plc":
            return f"DB{serial // 100}.DBD{serial % 100 * 4}"
        case "mnemonic":
            return f"{initials(asset)}_{letter}{serial}"


def initials(asset: str) -> str:
    return "".join(word if word.isdigit() else word[0] for word in asset.split()).upper()


def setting_name(style: Style, tag: str, setting: str) -> str:
    return tag.removesuffix(".PV") + _SUFFIXES[style][SETTINGS.index(setting)]


def description(style: Style, asset: str, measure: str) -> str:
    match style:
        case "kks":
            return f"{measure.capitalize()}, {asset}"
        case "isa":
            return " ".join(ABBREVIATIONS.get(word, word) for word in f"{asset} {measure}".split()).upper()
        case "plc":
            kind, _, number = asset.rpartition(" ")
            return f"{(f'{kind} #{number:0>2}' if number.isdigit() else asset).title()} - {measure.title()}"
        case "mnemonic":
            return f"{asset.capitalize()} {measure}"


def describes(style: Style, asset: str, text: str) -> bool:
    """Whether the text is the description of any of the asset's tags."""
    before, after = description(style, asset, "?").split("?")
    return text.startswith(before) and text.endswith(after)
