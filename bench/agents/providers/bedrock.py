"""Claude on Amazon Bedrock."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from pydantic import JsonValue, SecretStr
from pydantic_settings import BaseSettings

from bench.agents.base import Briefing
from bench.agents.faults import Fault
from bench.agents.meter import Meter
from bench.agents.providers.anthropic import Model as Messages
from bench.core.errors import BenchError, InputError
from bench.core.transcript import Reply, Turn
from bench.settings import Settings

if TYPE_CHECKING:
    from anthropic import APIRequest, AsyncAnthropicBedrock, AsyncAPIResponse, AsyncCallNext


class _Variables(BaseSettings):
    """The SDK's own names. Read here, they work in `.env`, and the run knows of them."""

    model_config = Settings.model_config

    aws_region: str | None = None
    aws_default_region: str | None = None
    aws_bearer_token_bedrock: SecretStr | None = None
    anthropic_bedrock_base_url: str | None = None


async def _as_events(request: "APIRequest", call_next: "AsyncCallNext") -> "AsyncAPIResponse[Any]":
    """A client with any middleware turns AWS's binary frames into the server-sent events that other hosts send."""
    return await call_next(request)


class Model(Messages):
    name = "bedrock"
    api = "Bedrock runtime"

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        given = _Variables(_env_prefix="")
        self.region = given.aws_region or given.aws_default_region
        self.base_url = self.base_url or given.anthropic_bedrock_base_url
        if given.aws_bearer_token_bedrock and not self.key:
            self.key, self.key_variable = given.aws_bearer_token_bedrock.get_secret_value(), "AWS_BEARER_TOKEN_BEDROCK"

    @cached_property
    def client(self) -> "AsyncAnthropicBedrock":
        from anthropic import AsyncAnthropicBedrock

        return AsyncAnthropicBedrock(
            api_key=self.key,
            aws_region=self.region,
            base_url=self.base_url,
            middleware=[_as_events],
            **self.transport(),
        )

    def access(self) -> str | None:
        return self.region and (super().access() or f"with your AWS credentials, in {self.region} (not tried)")

    def require_access(self) -> None:
        if not self.region:
            raise InputError(
                "Bedrock needs AWS_REGION, in the environment or in .env. "
                "It uses BEDROCK_API_KEY if that is set, and else your AWS credentials."
            )
        super().require_access()

    def recorded(self) -> dict[str, JsonValue]:
        return super().recorded() | {"region": self.region}

    def body(self, briefing: Briefing, turns: Sequence[Turn]) -> dict[str, Any]:
        # Models before Claude 4.7 reject the SDK's newer version here.
        return super().body(briefing, turns) | {"anthropic_version": "bedrock-2023-05-31"}

    async def request(self, briefing: Briefing, turns: Sequence[Turn], meter: Meter) -> Reply:
        from botocore.eventstream import ParserError
        from botocore.exceptions import BotoCoreError, ClientError

        try:
            return await super().request(briefing, turns, meter)
        except ParserError as error:
            raise Fault(f"the reply is not an AWS event stream: {error}") from None
        except (BotoCoreError, ClientError, RuntimeError) as error:
            raise BenchError(f"No AWS credentials could be had. Sign in, or set BEDROCK_API_KEY. {error}") from None
