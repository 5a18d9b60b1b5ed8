"""Profiles from TOML."""

import os
import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from pullweight.core.errors import ProfileError
from pullweight.core.limits import MAX_PROFILE_BYTES
from pullweight.core.names import fold, listed, suggestion
from pullweight.profile.extending import extended
from pullweight.profile.schema import OwnStats, Profile

ProfileLike = Profile | Mapping[str, object] | str | os.PathLike[str]

Schema = TypeVar("Schema", bound=msgspec.Struct)

_FOLDER = Path(__file__).parent / "built_in"
BUILT_IN = tuple(sorted(path.stem for path in _FOLDER.glob("*.toml")))


def load_profile(profile: ProfileLike) -> Profile:
    """A profile from a built-in name, a TOML file, or a mapping with the same keys."""
    if isinstance(profile, Profile):
        return profile
    if isinstance(profile, Mapping):
        return _validated(profile, "The profile")
    if isinstance(profile, str) and profile.lower() in BUILT_IN:
        return _built_in(profile.lower())
    try:
        with open(os.path.expanduser(profile), "rb") as file:  # noqa: PTH111, PTH123 - Path fails on a name like ~x
            content = file.read(MAX_PROFILE_BYTES + 1)
    except (OSError, ValueError, TypeError) as error:
        cause = getattr(error, "strerror", None) or "it is not a path"
        raise ProfileError(
            f"Cannot read the profile {profile}: {cause}. The built-in profiles are {listed(BUILT_IN)}."
        ) from None
    if len(content) > MAX_PROFILE_BYTES:
        raise ProfileError(f"{profile} is over the limit of {MAX_PROFILE_BYTES:,} bytes for a profile.")
    try:
        return parse_profile(content.decode("utf-8-sig"), str(profile))
    except UnicodeDecodeError:
        raise ProfileError(
            f"{profile} is not UTF-8 text. Save it as UTF-8 (in Windows PowerShell, `>` writes UTF-16)."
        ) from None


def parse_profile(text: str, origin: str = "The profile") -> Profile:
    """A profile from TOML text."""
    lines = re.split(r"\r\n?|\n", text.replace("\N{NO-BREAK SPACE}", " "))
    try:
        keys = tomllib.loads("\n".join(lines))
    except (ValueError, RecursionError) as error:
        place = re.search(r"at line (\d+)", str(error))
        line = f"\n    {lines[int(place[1]) - 1].strip()[:200]}" if place else ""
        raise ProfileError(f"{origin} is not valid TOML: {error}{line}") from None
    if not keys:
        raise ProfileError(f"{origin} is empty. Make a profile with `pullweight init FILE > game.toml`.")
    return _validated(keys, origin)


def built_in_text(name: str) -> str:
    """The TOML of a built-in profile."""
    return (_FOLDER / f"{name}.toml").read_text(encoding="utf-8")


@cache
def _built_in(name: str) -> Profile:
    return parse_profile(built_in_text(name), name)


def profile_keys(profile: Profile) -> dict[str, Any]:
    """The mapping that `load_profile` turns into this profile, for storing."""
    keys: dict[str, Any] = msgspec.to_builtins(profile)
    sections: dict[str, Any] = keys.pop("sections", {})
    return keys | sections


def read_section(profile: Profile, name: str, schema: type[Schema]) -> Schema:
    """A method's section of the profile, checked against its schema."""
    return _converted(profile.sections.get(name, {}), schema, "The profile", f"{name}.")


def _with_base(keys: Mapping[str, Any], origin: str) -> Mapping[str, Any]:
    """The keys, over those of the built-in profile that they say they extend."""
    key = next((key for key in keys if _folded(key) == "extends"), None)
    if key is None:
        return keys
    if (name := str(keys[key]).lower()) not in BUILT_IN:
        raise ProfileError(f"{origin} extends {name[:200]!r}, but the built-in profiles are {listed(BUILT_IN)}.")
    return extended(tomllib.loads(built_in_text(name)), {each: keys[each] for each in keys if each != key}, _folded)


def _validated(keys: Mapping[str, Any], origin: str) -> Profile:
    keys = _with_base(keys, origin)
    own = set(map(fold, Profile.__struct_fields__)) - {"sections"}
    named = {key: value for key, value in keys.items() if isinstance(value, Mapping) and _folded(key) not in own}
    # Without `columns` or `stats`, an unknown table is more likely one of them misspelt.
    named = named if {"columns", "stats"} <= set(map(_folded, keys)) else {}
    sections = {
        _folded(name): {re.sub(r"[\s-]+", "_", str(key).strip().lower()): value for key, value in section.items()}
        for name, section in named.items()
        if section
    }
    for name, section in sections.items():
        _converted(
            {key: section[key] for key in OwnStats.__struct_fields__ if key in section}, OwnStats, origin, f"{name}."
        )
    try:
        # As they would come back from a file, so that equal profiles compare equal.
        sections = msgspec.json.decode(msgspec.json.encode(sections))
    except (TypeError, ValueError) as error:
        raise ProfileError(f"{origin} is not a valid profile: {error}") from None
    rest = {key: value for key, value in keys.items() if key not in named}
    return _converted(rest, Profile, origin, "", sections=sections)


def _converted(keys: Mapping[str, Any], schema: type[Schema], origin: str, path: str, **checked: object) -> Schema:
    with suppress(msgspec.ValidationError, UnicodeError):
        return msgspec.convert({**keys, **checked}, schema)
    try:
        return msgspec.convert(_respelled(keys, schema, path) | checked, schema, strict=False)
    except (msgspec.ValidationError, ValueError) as error:
        fault = str(error).replace("$.", path).replace("Object missing required field", "It needs the key")
        raise ProfileError(f"{origin} is not a valid profile: {fault}") from None


def _folded(key: object) -> str:
    return fold(str(key).replace("-", "_"))


def _respelled(keys: Mapping[Any, Any], section: type[msgspec.Struct], path: str) -> dict[str, Any]:
    """A section with its keys as the schema spells them, whatever their case and spacing."""
    fields = {fold(field.encode_name): field for field in msgspec.structs.fields(section) if field.name != "sections"}
    result: dict[str, Any] = {}
    for key, value in keys.items():
        field = fields.get(_folded(key))
        if field is None:
            raise ValueError(_unknown_key(str(key), path, [field.encode_name for field in fields.values()]))
        name = field.encode_name
        if name in result:
            raise ValueError(f"`{path}{name}` is set twice.")
        is_section = isinstance(field.type, type) and issubclass(field.type, msgspec.Struct)
        result[name] = (
            _respelled(value, field.type, f"{path}{name}.") if is_section and isinstance(value, Mapping) else value
        )
    return result


def _unknown_key(key: str, path: str, known: list[str]) -> str:
    if path and key in Profile.__struct_fields__:
        return f"`{key}` belongs at the top, above the first [section]."
    return f"it has the unknown key `{path}{key[:200]}`." + (
        suggestion(key[:200], known) or f" Use {listed(known or OwnStats.__struct_fields__, 30)}."
    )
