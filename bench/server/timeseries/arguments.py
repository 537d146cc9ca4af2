"""What a call may hold. The words that the model reads about these are in `descriptions`."""

from typing import Annotated, Literal

from pydantic import (
    AfterValidator,
    Field,
    FiniteFloat,
    StrictBool,
    StrictInt,
    ValidationError,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    field_validator,
)
from pydantic_core import PydanticCustomError

from bench.core.frozen import Frozen
from bench.server.toolkit import Decoded, Items, Some, decoded


def _plain(text: str) -> str:
    if "\0" in text:
        raise ValueError("text cannot hold a NUL character")
    return text


def _expecting(shape: str) -> WrapValidator:
    """One complaint for a union, in place of pydantic's one for each member."""

    def validate(value: object, handler: ValidatorFunctionWrapHandler) -> object:
        try:
            return handler(value)
        except ValidationError:
            raise PydanticCustomError("shape", "Input should be {shape}", {"shape": shape}) from None

    return WrapValidator(validate)


Text = Annotated[str, Field(max_length=1_000), AfterValidator(_plain)]
Scalar = Annotated[Text | StrictBool | StrictInt | FiniteFloat, _expecting("a short text, a number or a boolean")]
Series = Annotated[
    dict[Text, Some[Scalar]] | Some[Text], _expecting("an object that maps columns to a value or up to 1000 values")
]
"""Names alone do for a table whose series key is one column."""
Operator = Literal["=", "!=", "<", "<=", ">", ">=", "in", "not_in", "contains", "is_null", "not_null"]
Fill = Literal["null", "none", "previous", "linear", "zero"]
Combine = Literal["pool", "sum", "mean", "min", "max"]


class Filter(Frozen):
    column: Text
    op: Operator = "="
    value: Items[Scalar] | None = None

    @field_validator("value", mode="before")
    @classmethod
    def _list_if_wanted(cls, value: object, info: ValidationInfo) -> object:
        """To the other ops, `[404]` is text to look for."""
        return decoded(value) if info.data.get("op") in ("in", "not_in") else value


class FindSeries(Frozen):
    query: Text = ""
    table: Text | None = None
    limit: int = Field(20, ge=1)
    offset: int = Field(0, ge=0)


class Choice(Frozen):
    """Which rows and columns a call is about."""

    table: Text
    series: Decoded[Series] = Field(default_factory=dict)
    columns: Some[Text] = ()
    where: Some[Decoded[Filter]] = ()
    time_zone: Text = "UTC"
    unit: Text | None = None
    from_unit: Text | None = None


class LatestValues(Choice):
    at: Text | None = None


class QueryRange(Choice):
    start: Text | None = None
    end: Text | None = None
    aggregates: Some[Text] = ()
    bucket: Text | None = None
    align: Literal["clock", "start"] = "clock"
    fill: Fill = "null"
    dedupe: bool = False
    order_by: Text | None = None
    limit: int | None = Field(None, ge=1, le=1_000_000)
    after_dedupe: Some[Decoded[Filter]] = ()
    group_by: Some[Text] = ()
    combine: Combine | None = None
