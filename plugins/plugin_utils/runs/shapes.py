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

    def within(self, place: object) -> Misshapen:
        return Misshapen(self.fault, place, *self.place)

    def __str__(self) -> str:
        return f"{'.'.join(map(str, self.place)) or 'it'} {self.fault}"


def shaped(kind: type[Record], content: object) -> Record:
    """Fields that the type does not name pass. A null that it does not allow is dropped, unless the field is needed."""
    _checker(kind, in_detail=False)(content)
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
        if isinstance(value, bool):
            sound = hint is bool
        elif isinstance(value, int):
            sound = hint in (int, float) and abs(value) < 2**63
        else:
            sound = isinstance(value, hint) and (hint is not float or math.isfinite(value))
        if not sound and hint is not object:
            raise Misshapen(f"is not {_WORDS[hint]}")

    return check


def _collection_checker(kind: Any, item: Any, nullable: bool, in_detail: bool) -> _Check:
    check_item = _checker(item, in_detail)

    def check(value: Any) -> None:
        if not isinstance(value, kind):
            raise Misshapen(f"is not {_WORDS[kind]}")
        for place, one in () if item is object else value.items() if kind is dict else enumerate(value):
            try:
                if one is not None or not nullable:
                    check_item(one)
            except Misshapen as error:
                raise error.within(place) from None

    return check


def _record_checker(kind: Any, in_detail: bool) -> _Check:
    fields = fields_of(kind)
    needed = {name for name, field in fields.items() if field.needed}
    details = {name for name, field in fields.items() if in_detail or DETAIL in field.notes}
    checks = {name: _checker(field.type, name in details) for name, field in fields.items()}
    # A fleet's history has millions of fields, and most can be passed without a call.
    plain = {name: field.type for name, field in fields.items() if field.type in (str, float)}

    def check(record: Any) -> None:
        if not isinstance(record, dict):
            raise Misshapen("is not a map")
        for name, value in list(record.items()):
            expected = plain.get(name)
            if name not in checks or (expected is value.__class__ and (expected is str or math.isfinite(value))):
                continue
            try:
                if value is not None:
                    checks[name](value)
                elif not fields[name].nullable:
                    del record[name]
            except Misshapen as error:
                if name not in details:
                    raise error.within(name) from None
                del record[name]
        if not needed <= record.keys():
            raise Misshapen("is missing", min(needed - record.keys()))

    return check
