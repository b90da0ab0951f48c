"""Holds what was read from a file against its TypedDict, so that readers can trust the types."""

from __future__ import annotations

import math
import typing
from functools import lru_cache
from types import UnionType
from typing import Annotated, Any, Callable, Mapping, NamedTuple, TypeVar, cast, get_args, get_origin

from ...module_utils.records.notes import DETAIL, NEEDED

Record = TypeVar("Record", bound=Mapping[str, object])
_Check = Callable[[Any], None]
_WORDS = {str: "text", bool: "true or false", int: "a whole number", float: "a number", list: "a list", dict: "a map"}


class Field(NamedTuple):
    type: Any
    nullable: bool
    needed: bool
    notes: tuple[object, ...]


class Misshapen(ValueError):
    """It learns its place on the way up, so that a sound file costs no text."""

    def __init__(self, fault: str, *place: object) -> None:
        super().__init__(fault)
        self.fault, self.place = fault, place

    def __str__(self) -> str:
        return f"{'.'.join(map(str, self.place)) or 'it'} {self.fault}"


def shaped(kind: type[Record], content: object) -> Record:
    """Fields that the type does not name pass. A null that it does not allow is dropped, unless the field is needed."""
    _checker(kind, False)(content)
    return cast(Record, content)


def fields_of(kind: Any) -> dict[str, Field]:
    hints = typing.get_type_hints(kind, localns={"Annotated": Annotated}, include_extras=True)
    fields = {}
    for name, hint in hints.items():
        bare, *notes = get_args(hint) if get_origin(hint) is Annotated else (hint,)
        fields[name] = Field(*without_null(bare), NEEDED in notes or name in kind.__required_keys__, tuple(notes))
    return fields


def without_null(hint: Any) -> tuple[Any, bool]:
    """The type, and whether null is allowed too. Records have no other unions."""
    if not isinstance(hint, UnionType):
        return hint, hint is object
    [kind] = (member for member in get_args(hint) if member is not type(None))
    return kind, True


@lru_cache(maxsize=None)
def _checker(hint: Any, in_detail: bool) -> _Check:
    if typing.is_typeddict(hint):
        return _record_checker(hint, in_detail)
    if get_origin(hint) in (list, dict):
        return _collection_checker(get_origin(hint), *without_null(get_args(hint)[-1]), in_detail)

    def check(value: Any) -> None:
        if type(value) is int and hint in (int, float):
            sound = abs(value) < 2**63
        else:
            sound = type(value) is hint and (hint is not float or math.isfinite(value))
        if not sound and hint is not object:
            raise Misshapen(f"is not {_WORDS[hint]}")

    return check


def _collection_checker(kind: Any, item: Any, nullable: bool, in_detail: bool) -> _Check:
    def check(value: Any) -> None:
        if type(value) is not kind:
            raise Misshapen(f"is not {_WORDS[kind]}")
        for place, one in () if item is object else value.items() if kind is dict else enumerate(value):
            if one is not None or not nullable:
                _check_at(place, item, one, in_detail)

    return check


def _record_checker(kind: Any, in_detail: bool) -> _Check:
    fields = fields_of(kind)
    needed = {name for name, field in fields.items() if field.needed}

    def check(record: Any) -> None:
        if type(record) is not dict:
            raise Misshapen("is not a map")
        for name, value in list(record.items()):
            field = fields.get(name)
            # Most fields are settled here. A fleet's history has millions.
            if field is None or (field.type is str and type(value) is str):
                continue
            if not (field.nullable if value is None else _fits(name, field, value, in_detail)):
                del record[name]
        if not needed <= record.keys():
            raise Misshapen("is missing", min(needed - record.keys()))

    return check


def _fits(name: str, field: Field, value: object, in_detail: bool) -> bool:
    in_detail = in_detail or DETAIL in field.notes
    try:
        _check_at(name, field.type, value, in_detail)
    except Misshapen:
        if not in_detail:
            raise
        return False
    return True


def _check_at(place: object, hint: Any, value: object, in_detail: bool) -> None:
    try:
        _checker(hint, in_detail)(value)
    except Misshapen as error:
        raise Misshapen(error.fault, place, *error.place) from None
