"""The fields of `Settings` as GObject properties, which hold only switches, numbers and text."""

import os
from collections.abc import Callable, Mapping
from dataclasses import fields
from typing import Any

from streamface.errors import StreamfaceError
from streamface.settings import Settings
from streamface_plugins.gstreamer.bindings import GLib, GObject

_NOT_FOR_STREAMS = ("order", "points")
_LISTS: dict[str, tuple[str, Callable[[str], Any]]] = {  # what parts the items, and their type
    "reference": (os.pathsep, str),
    "stages": (",", str.strip),
    "track": (",", int),
    "region": (",", float),
}
_FIELDS = {field.name: field for field in fields(Settings) if field.name not in _NOT_FOR_STREAMS}


def _declaration(name: str) -> tuple[Any, ...]:
    field, label = _FIELDS[name], name.replace("_", "-")
    text = f"As streamface's --{label.replace('stages', 'stage')}"
    if name in _LISTS:
        text += f", with '{_LISTS[name][0]}' between items"
    flags = GObject.ParamFlags.READWRITE
    if field.type is bool:
        return bool, label, text, field.default, flags
    if field.type is float:  # the range is for Settings to judge: GObject would warn and carry on
        return float, label, text, -GLib.MAXDOUBLE, GLib.MAXDOUBLE, field.default, flags
    if field.type == int | None:
        return int, label, f"{text}; 0 sets no limit", GLib.MININT, GLib.MAXINT, 0, flags
    return str, label, text, field.default or None, flags


DECLARATIONS = {name.replace("_", "-"): _declaration(name) for name in _FIELDS}


def options_of(properties: Mapping[str, Any]) -> dict[str, Any]:
    """Turn the properties that were set into `Pipeline`'s keywords."""
    options = {label.replace("-", "_"): value for label, value in properties.items()}
    return {
        name: _parsed(name, value)
        for name, value in options.items()
        if name in _FIELDS and (value or _FIELDS[name].default)
    }


def _parsed(name: str, value: Any) -> Any:
    if name not in _LISTS:
        return value
    separator, kind = _LISTS[name]
    try:
        return [kind(item) for item in value.split(separator)]
    except ValueError:
        raise StreamfaceError(f"{name} must be numbers with commas between them, not {value!r}") from None
