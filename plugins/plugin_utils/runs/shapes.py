"""Validates what was read from a file against its TypedDict, so that readers can trust the types."""

from __future__ import annotations

import sys
from functools import cache
from types import UnionType
from typing import (
    Annotated,
    Any,
    Mapping,
    NamedTuple,
    TypeVar,
    cast,
    get_args,
    get_origin,
    get_type_hints,
    is_typeddict,
)

from ...module_utils.records.notes import DETAIL, NEEDED
from ..collection import require_library

Record = TypeVar("Record", bound=Mapping[str, object])
_WORDS = {str: "text", bool: "true or false", int: "a whole number", float: "a number", list: "a list"}


class RecordField(NamedTuple):
    type: Any
    needed: bool
    notes: tuple[object, ...]


def shaped(kind: type[Record], content: object) -> Record:
    """Returns `content` as that type, or raises a ValueError that names the field at fault.

    Unknown fields stay. A null that the type does not allow is dropped, and so is a DETAIL of the wrong type.
    """
    _validate(kind, content, (), in_detail=False)
    return cast(Record, content)


@cache
def fields_of(kind: Any) -> dict[str, RecordField]:
    fields = {}
    for name, hint in get_type_hints(kind, localns={"Annotated": Annotated}, include_extras=True).items():
        notes: list[object] = []
        if get_origin(hint) is Annotated:
            hint, *notes = get_args(hint)
        fields[name] = RecordField(hint, NEEDED in notes or name in kind.__required_keys__, tuple(notes))
    return fields


def without_null(hint: Any) -> Any:
    """Returns the X of `X | None`, which is the only union that records have."""
    if not isinstance(hint, UnionType):
        return hint
    [kind] = set(get_args(hint)) - {type(None)}
    return kind


def _validate(hint: Any, value: Any, place: tuple[str, ...], in_detail: bool) -> None:
    """Lets msgspec pass a sound value whole, and looks into any other for the part to drop or to name."""
    msgspec = require_library("msgspec")
    try:
        msgspec.convert(value, _msgspec_type(hint))
    except msgspec.ValidationError:
        kind = without_null(hint)
        outer = get_origin(kind) or kind
        if is_typeddict(kind) and isinstance(value, dict):
            _validate_fields(kind, value, place, in_detail)
        elif outer is dict and isinstance(value, dict):
            for name, item in value.items():
                _validate(get_args(kind)[1], item, (*place, name), in_detail)
        elif outer is list and isinstance(value, list):
            for index, item in enumerate(value):
                _validate(get_args(kind)[0], item, (*place, str(index)), in_detail)
        else:
            raise ValueError(f"{'.'.join(place) or 'it'} is not {_WORDS.get(outer, 'a map')}") from None


def _validate_fields(kind: Any, record: dict[str, object], place: tuple[str, ...], in_detail: bool) -> None:
    for name, field in fields_of(kind).items():
        is_detail = in_detail or DETAIL in field.notes
        if name in record:
            try:
                _validate(field.type, record[name], (*place, name), is_detail)
            except ValueError:
                if not is_detail and record[name] is not None:
                    raise
                del record[name]
        if field.needed and name not in record:
            raise ValueError(f"{'.'.join((*place, name))} is missing")


@cache
def _msgspec_type(hint: Any) -> Any:
    """Restates a type for msgspec, with NEEDED fields required, whole numbers in 64 bits and other numbers finite."""
    msgspec = require_library("msgspec")
    if is_typeddict(hint):
        fields = []
        for name, field in fields_of(hint).items():
            default = msgspec.NODEFAULT if field.needed else None
            fields.append((name, _msgspec_type(field.type), default))
        return msgspec.defstruct(hint.__name__, fields, kw_only=True)
    if isinstance(hint, UnionType):
        return _msgspec_type(without_null(hint)) | None
    if get_origin(hint) in (list, dict):
        return get_origin(hint)[tuple(map(_msgspec_type, get_args(hint)))]
    if hint is int:
        return Annotated[int, msgspec.Meta(gt=-(2**63), le=2**63 - 1)]
    if hint is float:
        return _msgspec_type(int) | Annotated[float, msgspec.Meta(ge=-sys.float_info.max, le=sys.float_info.max)]
    return hint
