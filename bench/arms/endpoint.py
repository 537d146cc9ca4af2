"""An MCP server that is reached over HTTP."""

from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Any

import httpx2
from mcp.client.streamable_http import streamable_http_client

from bench.arms.secrets import Secrets
from bench.core.errors import InputError

_CONNECT_SECONDS = 30


@dataclass(frozen=True)
class Endpoint:
    url: str = field(repr=False)
    headers: Mapping[str, str] = field(repr=False)

    @classmethod
    def of(cls, arm: str, url: str, headers: Mapping[str, str], secrets: Secrets) -> "Endpoint":
        """With the variables filled in. No error quotes their values."""
        endpoint = cls(secrets.fill_in_url(url), {name: secrets.fill_in(value) for name, value in headers.items()})
        for name, value in endpoint.headers.items():
            if not (value.isascii() and value.isprintable()):
                raise InputError(f"The header {name} of the arm {arm} holds a line break or a character beyond ASCII.")
        with suppress(httpx2.InvalidURL, ValueError):
            address = httpx2.URL(endpoint.url)
            if address.scheme in ("http", "https") and address.host and (address.port or 0) < 2**16:
                return endpoint
        raise InputError(f"The url of the arm {arm}, {url}, does not give an address such as https://HOST/mcp.")

    @asynccontextmanager
    async def connect(self, refused: Callable[[str], None]) -> AsyncIterator[Any]:
        """`refused` is told of each HTTP failure that a request's content cannot have caused. MCP's client hides it."""

        async def notice(response: httpx2.Response) -> None:
            if response.request.method == "POST" and response.status_code > HTTPStatus.BAD_REQUEST:
                refused(f"HTTP {response.status_code} {httpx2.codes.get_reason_phrase(response.status_code)}".strip())

        timeout = httpx2.Timeout(_CONNECT_SECONDS, read=None)  # A call has a limit of its own.
        async with (
            httpx2.AsyncClient(headers=self.headers, timeout=timeout, event_hooks={"response": [notice]}) as client,
            streamable_http_client(self.url, http_client=client) as streams,
        ):
            yield streams
