"""The variables that an own arm takes from the user's environment, and keeping their values out of every record."""

import json
import os
import re
from base64 import b64encode
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from urllib.parse import quote, unquote

from dotenv import dotenv_values

from bench.core.errors import InputError
from bench.settings import ENV_FILE, PROVIDERS

VARIABLE = re.compile(r"\$\{([A-Za-z_][A-Za-z0-9_]*)\}")
_TELLING = 8
"""Text shorter than this could as well be data."""
_LONG_PART = re.compile(r"[^\s/:@?&=]{12,}")
"""A token that a variable holds among other things, as in `Bearer TOKEN` or an address."""
_LOGIN = re.compile(r"://([^/@\s:]*:([^/@\s]+))@")
_MARK = "[secret]"
_IN_LOGIN_OR_QUERY = re.compile(r"(?<=://)[^/@]*@|[?&][^=&]*=[^&]*")
_MODEL_KEYS = (*(f"{provider.upper()}_API_KEY" for provider in PROVIDERS), "AWS_BEARER_TOKEN_BEDROCK")


def _saved(name: str) -> str:
    return dotenv_values(ENV_FILE, encoding="utf-8-sig").get(name) or ""


@dataclass(frozen=True)
class Secrets:
    values: Mapping[str, str] = field(default_factory=dict, repr=False)
    address: str = ""
    """The arm's URL as its file has it. A login there is sent, and so can come back, in Base64."""

    @classmethod
    def read(cls, arm: str, names: Iterable[str], address: str = "") -> "Secrets":
        """From the environment, or else from `.env`."""
        values = {name: (os.environ.get(name) or _saved(name)).strip() for name in names}
        for name, value in values.items():
            if name.upper() in _MODEL_KEYS:
                raise InputError(f"The arm {arm} asks for {name}, but a model's key never reaches an arm.")
            if not value:
                raise InputError(f"The arm {arm} needs the variable {name}. Set it in the environment or in .env.")
        return cls(values, address)

    def fill_in(self, text: str) -> str:
        return VARIABLE.sub(lambda found: self.values[found[1]], text)

    def fill_in_url(self, url: str) -> str:
        """In a login or a query's value, a token's `+`, `/` or `#` would else be read as part of the address."""

        def encoded(part: re.Match[str]) -> str:
            return VARIABLE.sub(lambda found: quote(self.values[found[1]], safe=""), part[0])

        return self.fill_in(_IN_LOGIN_OR_QUERY.sub(encoded, url))

    def hide(self, text: str, *, data: bool = False) -> str:
        """What a server said, without the secrets. In `data`, which must stay true, very short ones are left."""
        for form in self._forms:
            if len(form) >= _TELLING or not data:
                text = text.replace(form, _MARK)
        return text

    def hide_within(self, value: Any) -> Any:
        """Any JSON value, with each text in it treated as data."""
        if isinstance(value, dict):
            return {self.hide_within(key): self.hide_within(each) for key, each in value.items()}
        if isinstance(value, list):
            return list(map(self.hide_within, value))
        return self.hide(value, data=True) if isinstance(value, str) else value

    def hide_pieces(self, text: str) -> str:
        """For the kit's own errors. These quote libraries and logs, which cut a long value anywhere."""
        pieces = {form[at : at + _TELLING] for form in self._forms for at in range(len(form) - _TELLING + 1)}
        if pieces:
            start = "|".join(map(re.escape, pieces))
            text = re.sub(rf"(?:(?={start}).)+.{{{_TELLING - 1}}}", _MARK, text, flags=re.DOTALL)
        return self.hide(text)

    @cached_property
    def _forms(self) -> list[str]:
        """Each way in which a value may come back, the longest first."""
        whole = " ".join(self.values.values())
        plain = {*self.values.values(), *_LONG_PART.findall(whole)}
        for login, password in _LOGIN.findall(f"{whole} {self.fill_in_url(self.address)}"):
            plain |= {password, b64encode(unquote(login).encode()).decode()}
        spellings = ((each, quote(each, safe=""), unquote(each), json.dumps(each)[1:-1]) for each in plain)
        return sorted({form for forms in spellings for form in forms}, key=lambda form: (-len(form), form))
