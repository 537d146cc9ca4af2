"""The file in which someone says, before any episode, what a study will do."""

from pathlib import Path
from string import Template
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, StringConstraints, model_validator

from bench.core.arm import Variant
from bench.core.frozen import Frozen
from bench.core.protocol import Feature
from bench.core.userfiles import read_toml, validate

MAIN_FIGURES = {"accuracy": "accuracy", "tokens": "tokens", "bytes_read": "bytes read", "tool_calls": "tool calls"}


def _filled_in(text: str) -> str:
    if not text.strip():
        raise ValueError("it is empty; fill it in")
    return text.strip()


Text = Annotated[str, AfterValidator(_filled_in)]
Count = Annotated[int, Field(ge=1, strict=True)]


class Draw(Frozen):
    suite: Text
    """A shipped suite, or a file beside the protocol."""
    tasks: Count | Literal["one per template", "all"] = "all"
    """A number is spread evenly over the families, and within each over its templates."""


class Ablation(Frozen):
    arm: str
    without: tuple[Feature, ...] = Field(min_length=1)
    suites: tuple[str, ...] = ()
    """By default, all."""

    @property
    def variant(self) -> Variant:
        return Variant(arm=self.arm, without=tuple(sorted(set(self.without))))


class OutsideAgent(Frozen):
    name: Annotated[Text, StringConstraints(pattern=r"^[^\x00-\x1f\x7f]{1,80}$")]
    tasks_per_sitting: Count = Field(le=3)
    brief: Text
    closing: Text | None = None
    """The operator's last paragraph, which is passed on word for word."""

    @model_validator(mode="after")
    def _check_brief(self) -> Self:
        brief = Template(self.brief)
        if not brief.is_valid() or set(brief.get_identifiers()) - {"bench"} != {"url", "tasks"}:
            raise ValueError("the brief needs $url and $tasks, may have $bench, and writes any other dollar sign as $$")
        return self

    def briefing(self, url: str, tasks: str, bench: str) -> str:
        return "\n\n".join(
            filter(None, [Template(self.brief).substitute(url=url, tasks=tasks, bench=bench), self.closing])
        )


class Protocol(Frozen):
    format: Literal[1] = 1
    name: str = Field(pattern=r"^[A-Za-z0-9][\w.-]{0,119}$")
    question: Text
    seed: Literal["fresh", "secret"] | Annotated[int, Field(ge=0, strict=True)] = "fresh"
    draw: tuple[Draw, ...] = Field(min_length=1)
    arms: tuple[str, ...] = Field(min_length=1)
    ablation: tuple[Ablation, ...] = ()
    agent: OutsideAgent | None = None
    """None for the kit's own loop, with the agent that the settings name."""
    at_once: Count = Field(le=256)
    subject: str
    main_figure: Literal["accuracy", "tokens", "bytes_read", "tool_calls"] = "accuracy"
    comparisons: tuple[Literal["arms", "engine", "tools", "ablation"], ...] = Field(min_length=1)
    exclusions: Text
    stopping: Text

    @model_validator(mode="after")
    def _check_design(self) -> Self:
        for key, arm in (("subject", self.subject), *(("ablation", each.arm) for each in self.ablation)):
            if arm not in self.arms:
                raise ValueError(f"{key}: {arm!r} is not one of the arms")
        labels = [*self.arms, *(each.variant.label for each in self.ablation)]
        if twice := [label for label in labels if labels.count(label) > 1]:
            raise ValueError(f"{twice[0]} is listed twice")
        if self.agent and self.main_figure == "tokens":
            raise ValueError("main_figure: an outside agent's tokens are not known; take bytes_read")
        return self


def read_protocol(path: Path) -> Protocol:
    return validate(Protocol, read_toml(path), path)
