"""Profiles from TOML."""

import os
import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from pullweight.errors import ProfileError
from pullweight.limits import MAX_PROFILE_BYTES
from pullweight.names import fold, listed, suggestion
from pullweight.profile.schema import Profile

ProfileLike = Profile | Mapping[str, Any] | str | os.PathLike[str]

_FOLDER = Path(__file__).parent.parent / "profiles"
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


def _validated(keys: Mapping[str, Any], origin: str) -> Profile:
    with suppress(msgspec.ValidationError, UnicodeError):
        return msgspec.convert(keys, Profile)
    try:
        return msgspec.convert(_respelled(keys, Profile, ""), Profile, strict=False)
    except (msgspec.ValidationError, ValueError) as error:
        fault = str(error).replace("$.", "").replace("Object missing required field", "It needs the key")
        raise ProfileError(f"{origin} is not a valid profile: {fault}") from None


def _respelled(keys: Mapping[Any, Any], section: type[msgspec.Struct], path: str) -> dict[str, Any]:
    """A section with its keys as the schema spells them, whatever their case and spacing."""
    fields = {fold(field.encode_name): field for field in msgspec.structs.fields(section)}
    result: dict[str, Any] = {}
    for key, value in keys.items():
        field = fields.get(fold(str(key).replace("-", "_")))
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
        suggestion(key[:200], known) or f" Use {listed(known, 30)}."
    )
