"""Claude on Google Cloud's Vertex AI."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from pydantic import JsonValue
from pydantic_settings import BaseSettings

from bench.agents.base import Briefing
from bench.agents.meter import Meter
from bench.agents.providers.anthropic import Model as Messages
from bench.core.errors import BenchError, InputError
from bench.core.transcript import Reply, Turn
from bench.settings import Settings

if TYPE_CHECKING:
    from anthropic import AsyncAnthropicVertex


class _Variables(BaseSettings):
    """The SDK's own names. Read here, they work in `.env`, and the run knows of them."""

    model_config = Settings.model_config

    cloud_ml_region: str = "global"
    anthropic_vertex_project_id: str = ""
    anthropic_vertex_base_url: str | None = None


class Model(Messages):
    name = "vertex"
    api = "Vertex AI"

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        given = _Variables(_env_prefix="")
        self.region, self.project = given.cloud_ml_region, given.anthropic_vertex_project_id
        self.base_url = self.base_url or given.anthropic_vertex_base_url

    @cached_property
    def client(self) -> "AsyncAnthropicVertex":
        from anthropic import AsyncAnthropicVertex

        return AsyncAnthropicVertex(
            access_token=self.key,
            project_id=self.project,
            region=self.region,
            base_url=self.base_url,
            **self.transport(),
        )

    def access(self) -> str | None:
        if not self.project:
            return None
        return super().access() or f"with your Google Cloud credentials, in {self.region} (not tried)"

    def require_access(self) -> None:
        if not self.project:
            raise InputError(
                "Vertex AI needs ANTHROPIC_VERTEX_PROJECT_ID, in the environment or in .env. "
                "It uses the access token in VERTEX_API_KEY if that is set, and else your Google Cloud credentials."
            )
        super().require_access()

    def recorded(self) -> dict[str, JsonValue]:
        return super().recorded() | {"region": self.region}

    async def request(self, briefing: Briefing, turns: Sequence[Turn], meter: Meter) -> Reply:
        from google.auth.exceptions import GoogleAuthError

        try:
            return await super().request(briefing, turns, meter)
        except GoogleAuthError as error:
            raise BenchError(
                f"No Google Cloud credentials could be had. Run `gcloud auth application-default login`. {error}"
            ) from None
