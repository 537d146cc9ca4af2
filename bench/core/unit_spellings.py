"""How engineers and models write units, beyond what pint knows."""

CASED = {
    "Kb": "kilobit",
    "Mb": "megabit",
    "Gb": "gigabit",
    "Tb": "terabit",
    "Ki": "KiB",
    "Mi": "MiB",
    "Gi": "GiB",
    "Ti": "TiB",
    "Mw": "MW",
    **dict.fromkeys(("MWH", "Mwh", "MwH"), "MWh"),
    **dict.fromkeys(("MPA", "Mpa"), "MPa"),
}
"""Words whose letter case matters. `mw`, `mwh` and `mpa` are in neither table: each could be milli or mega."""

_NOUNS = """
    alarm alert anomaly asset batch bucket burst call case change chiller compressor connection count crash cycle
    datapoint delivery deploy deployment depot device dip driver drop duplicate engine entry episode error event
    excursion failure fan fault fill gap hit hole host incident instance interval item job leak line machine measurement
    message metric motor node number observation occurrence outage packet part period piece ping point pump purchase
    query reading record release report req request reset response restart revision row run sample scrape sensor series
    server service shift site slot spell spike start station stop success switch tag time timeout timestamp transaction
    trip truck tyre unit value vehicle visit window
"""
_COUNTED = [
    form
    for noun in _NOUNS.split()
    for form in (noun, f"{noun}s", f"{noun}es", *([f"{noun[:-1]}ies"] if noun.endswith("y") else []))
]

_SPELLINGS = {
    "count": f"{' '.join(_COUNTED)} cnt pcs pts ea each n no num qty int integer total none na null unitless x",
    "dimensionless": "dimensionless ratio fraction share proportion factor",
    "percent": "pct percentage pp",
    "degC": "c degc celsius centigrade",
    "degF": "f degf fahrenheit",
    "delta_degC": "delta_degc",
    "delta_degF": "delta_degf",
    "kelvin": "k",
    "Pa": "pa",
    "hPa": "hpa",
    "kPa": "kpa kpag",
    "bar": "barg bara",
    "mbar": "mbarg",
    "psi": "psig psia",
    "mmHg": "mmhg",
    "W": "w",
    "kW": "kw",
    "Wh": "wh",
    "kWh": "kwh kwhs kwhr kwhrs",
    "GWh": "gwh",
    "kJ": "kj",
    "GJ": "gj",
    "Hz": "hz",
    "liter": "lt ltr ltrs lts",
    "meter": "mtr mtrs",
    "km": "kms",
    "m^3": "cbm cum",
    "km/h": "kph kmh kmph",
    "mm/s": "mmps",
    "inch/s": "ips",
    "L/min": "lpm",
    "L/s": "lps",
    "L/h": "lph",
    "m^3/h": "cmh",
    "gallon/min": "gpm",
    "ft^3/min": "cfm",
    "count/s": "rps qps",
    "ms": "msec msecs millis millisec millisecs",
    "kB": "kb",
    "MB": "mb mbyte mbytes",
    "GB": "gb gbs gbyte gbytes",
    "TB": "tb",
    "KiB": "kib",
    "MiB": "mib",
    "GiB": "gib gibs",
    "TiB": "tib",
    "week": "wk wks",
}
UNCASED = {word: unit for unit, words in _SPELLINGS.items() for word in words.split()}
"""Words in lower case, which may be written in any."""

_QUALIFIERS = (
    "[245]xx|http|api|bad|data|distinct|expected|failed|faulty|good|late|lost|missed|missing|sensor|successful|total"
    "|unique|(?:number|count) of"
)
_DEGREES = r"(?:\bdeg(?:rees?|s)?\.?[ _]?|° ?)"

PHRASES = [
    (r"^(?:-|#|1|\u00d7|n/a|no units?)$", "count"),
    (r"(?<=[a-z])\(s\)", ""),
    (rf"^(?:(?:{_QUALIFIERS})[ _-])*(?:{'|'.join(_COUNTED)})(?: \(?(?:{_QUALIFIERS})\)?)?(?![\w(])", "count"),
    (r"^(?:[245]xx|failed|missing)$", "count"),
    (r"%|\bper[ -]cent\b", "percent"),
    (r"\bpercent(?:age)?(?:[ _-]?(?:points?|pts?)\b| of [a-z ]+$| cpu$)|^p\.p\.$", "percent"),
    (r"[ _,-]*\(?(?:rms|r\.m\.s\.?)\)?$|^rms ", ""),
    (r"(bar|psi|pa)(?: ?\((?:g|a|gauge|abs)\)|[ _-](?:g|a|gauge|abs|absolute))(?![a-z])", r"\1"),
    (rf"{_DEGREES}(?:(c)(?:elsius|entigrade)?|(f)(?:ahrenheit)?)\b", r"deg\1\2"),
    (rf"{_DEGREES}k(?:elvin)?\b", "kelvin"),
    (r"^(?:delta[ _-]?|[δ∆] ?)(?:(?:deg)?(?:(c)(?:elsius)?|(f)(?:ahrenheit)?))\b", r"delta_deg\1\2"),
    (r"^(?:delta[ _-]?|[δ∆] ?)k(?:elvin)?\b", "kelvin"),
    (r"\b(?:(kilo|mega|giga)[ -]?)?watts?[ -]?hours?\b", r"\1watt_hour"),
    (r"\b([km]?w)[-.]h(?:rs?)?\b", r"\1h"),
    (r"\b(?:revolutions|revs?|r) ?(?:per |/ ?)min(?:ute)?\b", "rpm"),
    (r"\bpounds?(?:[ -]force)? per square inch\b", "psi"),
    (r"\bu\.?s\.? gal(?:lons?)?\b", "gallon"),
    (r"\b(?:(?:normal|standard) (?=cubic)|[ns](?=m\^?3))", ""),
    (r"\b(?:cubic|cu\.?)[ _]([a-z]+)", r"\1^3"),
    (r"\b(?:square|sq\.?)[ _]([a-z]+)", r"\1^2"),
    (r"(?:^|[ _])(?:per|an?)[ _]", "/"),
    (r"/ ?\(?(?:100|hundred)[ _]?(?:km|kms|kilomet(?:er|re)s?)\b\)?", "/hectokilometer"),
    (r"^l/m$", "L/min"),
    (r"^/", "count/"),
    (r"^1 ?/", "count/"),
    (r"\.(?=/|$)", ""),
]
"""Patterns in any letter case, and what replaces each, in order. What is left is words, powers and slashes."""
