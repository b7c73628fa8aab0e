"""What a user may say about a file, where the reader would guess or ask."""

import json
import re
from typing import Annotated, Any, Literal

from pydantic import Field, ValidationError, ValidatorFunctionWrapHandler, field_validator

from mctree.model.schema import Kind
from mctree.validation import StrictModel

_DELIMITER_NAMES = {
    "tab": "\t",
    "\\t": "\t",
    "comma": ",",
    "semicolon": ";",
    "pipe": "|",
    "space": " ",
}
_DECIMAL_NAMES = {"point": ".", "dot": ".", "comma": ","}
_Words = Annotated[list[str], Field(max_length=1000)]


class ReadOptions(StrictModel):
    """Overrides. Whatever is left unset is worked out from the file."""

    delimiter: str | None = Field(
        None, description="One character, or tab, comma, semicolon, pipe or space."
    )
    decimal: Literal[".", ","] | None = Field(None, description="The decimal mark.")
    encoding: str | None = Field(None, max_length=40, description="Such as utf-8 or cp1252.")
    header_row: int | None = Field(
        None, ge=0, le=1000, description="The line of column names, from 1; 0 if there is none."
    )
    footer_rows: int | None = Field(
        None, ge=0, le=1000, description="How many non-empty rows at the end are not data."
    )
    sheet: str | int | None = Field(None, description="A sheet's name, or its number from 1.")
    missing_values: _Words | dict[str, _Words] = Field(
        default_factory=list,
        description="More spellings of a missing value: a list, or column to list, "
        'with "*" for any column.',
    )
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    merge_spellings: bool = Field(
        True, description="Spellings that differ only in case or outer spaces are one value."
    )
    kinds: dict[str, Kind] = Field(
        default_factory=dict, description="Column to kind. A named column is never left out."
    )
    latest_year: int | None = Field(
        None, ge=1900, le=2200, description="The latest year that a two-digit year can mean."
    )
    repeated_names: Literal["refuse", "number"] = Field(
        "refuse", description="With number, a second column dose is called dose_2."
    )
    skip_rows: int | None = Field(
        None, ge=0, le=1000, description="How many rows under the column names are not data."
    )
    quote: Literal["double", "single"] | None = Field(None, description="The quotes around a cell.")
    utc_offset: float | None = Field(
        None, ge=-12, le=14, description="Hours ahead of UTC, for times with no clear zone."
    )

    def styles(self) -> dict[str, str]:
        """The decimal mark and the date order, by kind, where they are given."""
        given = {"numeric": self.decimal, "date": self.date_order}
        return {kind: style for kind, style in given.items() if style}

    def gap_words(self) -> dict[str, list[str]]:
        """`missing_values` by column."""
        given = self.missing_values
        return {"*": given} if isinstance(given, list) else {"*": [], **given}

    @field_validator("delimiter")
    @classmethod
    def _one_character(cls, given: str | None) -> str | None:
        if given is None:
            return None
        delimiter = _DELIMITER_NAMES.get(given.lower(), given)
        if len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n\0':
            raise ValueError("Give one ASCII character other than a quote, or the word tab")
        return delimiter

    @field_validator("decimal", "date_order", mode="before")
    @classmethod
    def _any_case_or_name(cls, given: Any) -> Any:
        return _DECIMAL_NAMES.get(given.lower(), given.lower()) if isinstance(given, str) else given

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, given: str | None) -> str | None:
        if given is not None:
            try:
                b"name".decode(given, "replace")
            except (LookupError, ValueError):
                raise ValueError("Unknown encoding. Try utf-8, cp1252 or utf-16") from None
        return given

    @field_validator("kinds", mode="before")
    @classmethod
    def _kinds_from_a_form(cls, given: Any) -> Any:
        return _from_json(given) if isinstance(given, str) else given

    @field_validator("missing_values", mode="wrap")
    @classmethod
    def _words_from_a_form(cls, given: Any, validate: ValidatorFunctionWrapHandler) -> Any:
        # A form gives text, and a list of one where the field may be repeated.
        if isinstance(given, list) and len(given) == 1 and re.match(r'\s*\{\s*"', str(given[0])):
            given = given[0]
        if isinstance(given, str) and given.lstrip().startswith(("{", "[")):
            given = _from_json(given)
        by_column = isinstance(given, dict) and {name: _words(w) for name, w in given.items()}
        try:
            return validate(by_column or _words(given))
        except ValidationError:
            raise ValueError("Give a list of up to 1,000 words, or column to such a list") from None


def _words(given: Any) -> Any:
    listed = [given] if type(given) in (str, int, float) else given
    if isinstance(listed, list):
        return [str(word) if type(word) in (int, float) else word for word in listed]
    return given


def _from_json(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise ValueError("This is not valid JSON") from None
