"""Strict pydantic models whose failures read as advice."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic_core import PydanticCustomError

from mctree.errors import FieldError, Invalid, suggest

MAX_FAULTS = 20  # that one refusal lists
_ERRORS_IN_DETAIL = 5
_NAME_LENGTH = 200


class StrictModel(BaseModel):
    """Refuses unknown names, suggesting the nearest known one."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_names(cls, given: Any) -> Any:
        if isinstance(given, Mapping):
            names = [field.alias or name for name, field in cls.model_fields.items()]
            for name in given:
                if name not in names:
                    known = f" Known names: {', '.join(names) or 'none'}."
                    advice = suggest(str(name), names) or known
                    raise refusal(str(name), f"Unknown name.{advice}")
        return given

    @classmethod
    def parse(cls, given: Any, *, strict: bool = False) -> Self:
        """Validate `given`, raising `Invalid` with the first fields at fault.

        `strict` converts nothing, as suits JSON: `true` is then no leaf count.
        """
        try:
            return cls.model_validate(given, strict=strict or None)
        except ValidationError as error:
            raise as_invalid(error) from None


def refusal(field: str, message: str) -> PydanticCustomError:
    """An error for a model validator to raise against one of the model's fields."""
    return PydanticCustomError("refused", "{message}", {"field": field, "message": message})


def as_invalid(error: ValidationError) -> Invalid:
    errors = []
    for item in error.errors(include_url=False, include_input=False)[:MAX_FAULTS]:
        place = [str(part) for part in item["loc"]]
        if item["type"] == "refused":
            place.append(item["ctx"]["field"])
        message = item["msg"].removeprefix("Value error, ").rstrip(".?")
        ending = "?" if item["msg"].endswith("?") else "."
        errors.append(FieldError(".".join(place)[:_NAME_LENGTH] or "body", message + ending))
    detail = " ".join(f"{field}: {message}" for field, message in errors[:_ERRORS_IN_DETAIL])
    return Invalid(detail, errors=errors)
