"""What an arm file with a `base` changed, as the manifest pins it."""

from pydantic import Field

from bench.core.frozen import Frozen


class PinnedWheel(Frozen):
    file: str
    """Its name, with no folder."""
    package: str
    version: str
    sha256: str

    def __str__(self) -> str:
        return f"{self.package} {self.version} (sha256 {self.sha256[:12]})"


class Changes(Frozen):
    base: str
    wheel: PinnedWheel | None = None
    instructions: str | None = None
    descriptions: dict[str, str] = Field(default_factory=dict)
    """By tool. These and `instructions` are as the file has them, with their placeholders."""
    settings: dict[str, str] = Field(default_factory=dict)

    @property
    def summary(self) -> str:
        parts = [
            *([str(self.wheel)] if self.wheel else []),
            *(["other instructions"] if self.instructions is not None else []),
            *(f"another description of {tool}" for tool in self.descriptions),
            *(f"{name} = {value}" for name, value in self.settings.items()),
        ]
        return f"{self.base} with {', '.join(parts) or 'no change'}"
