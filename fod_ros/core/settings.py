"""Typed settings: merged from defaults, a file and --set, validated once, with errors that name the key."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, ValidationError, ValidationInfo, field_validator
from pydantic_core import ErrorDetails

from fod_ros.core.errors import InputError, choices
from fod_ros.core.files import parse_yaml

Vector = tuple[float, float, float]


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @field_validator("*", mode="before")
    @classmethod
    def _yes_is_no_number(cls, value: Any, field: ValidationInfo) -> Any:
        if isinstance(value, bool) and cls.model_fields[field.field_name or ""].annotation not in (bool, bool | None):
            raise ValueError("this takes a value, not true or false.")
        return value


Model = TypeVar("Model", bound=BaseModel)


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    result = dict(base)
    for key, value in changes.items():
        both_sections = isinstance(result.get(key), dict) and isinstance(value, dict)
        result[key] = merged(result[key], value) if both_sections else value
    return result


def parse_assignments(assignments: Sequence[str]) -> dict[str, Any]:
    """['a.b=1'] as {'a': {'b': 1}}."""
    result: dict[str, Any] = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals:
            raise InputError(f"--set takes key=value, not '{assignment}'.")
        result = merged(result, nested({key: parse_yaml(text, f"--set {key}")}))
    return result


def nested(values: Mapping[str, Any]) -> dict[str, Any]:
    """{'a.b': 1} as {'a': {'b': 1}}."""
    result: dict[str, Any] = {}
    for key, value in values.items():
        for part in reversed(key.strip().split(".")):
            value = {part: value}
        result = merged(result, value)
    return result


def validate(model: type[Model], values: Mapping[str, Any], source: str) -> Model:
    try:
        return model.model_validate(values)
    except ValidationError as failure:
        raise InputError("\n".join(f"{source}: {_explain(model, error)}" for error in failure.errors())) from None


def section_of(annotation: Any) -> type[BaseModel] | None:
    """The model that a field holds, alone, optionally or in a list."""
    for candidate in (annotation, *get_args(annotation)):
        if isinstance(candidate, type) and not get_args(candidate) and issubclass(candidate, BaseModel):
            return candidate
    return None


def _explain(model: type[BaseModel], error: ErrorDetails) -> str:
    key = ".".join(map(str, error["loc"]))
    if error["type"] == "extra_forbidden":
        for part in error["loc"][:-1]:
            if part in model.model_fields:
                model = section_of(model.model_fields[str(part)].annotation) or model
        return f"unknown key '{key}'. {choices(str(error['loc'][-1]), model.model_fields)}"
    if error["type"] == "missing":
        return f"'{key}' is missing."
    if error["type"] == "value_error":
        return f"{key and f'{key}: '}{error['ctx']['error']}"
    units = " (lengths are in metres and angles in radians)" if error["type"] == "less_than_equal" else ""
    return f"'{key}' is {error['input']!r:.60}. {error['msg']}{units}."


def scalars(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, bool | int | float | str]]:
    """Every plain value, under its dotted name."""
    for key, value in values.items():
        if isinstance(value, dict):
            yield from scalars(value, f"{prefix}{key}.")
        elif isinstance(value, bool | int | float | str):
            yield f"{prefix}{key}", value
