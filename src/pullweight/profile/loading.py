"""Profiles from TOML."""

import os
import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from pullweight.errors import ProfileError
from pullweight.limits import MAX_PROFILE_BYTES
from pullweight.names import listed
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
        with Path(profile).expanduser().open("rb") as file:
            content = file.read(MAX_PROFILE_BYTES + 1)
    except OSError as error:
        raise ProfileError(
            f"Cannot read the profile {profile}: {error.strerror}. The built-in profiles are {listed(BUILT_IN)}."
        ) from None
    if len(content) > MAX_PROFILE_BYTES:
        raise ProfileError(f"{profile} is over the limit of {MAX_PROFILE_BYTES:,} bytes for a profile.")
    try:
        return parse_profile(content.decode("utf-8-sig"), str(profile))
    except UnicodeDecodeError:
        raise ProfileError(f"{profile} is not UTF-8 text. Save it as UTF-8.") from None


def parse_profile(text: str, origin: str = "The profile") -> Profile:
    """A profile from TOML text."""
    try:
        return _validated(tomllib.loads(text), origin)
    except (ValueError, RecursionError) as error:
        raise ProfileError(f"{origin} is not valid TOML: {error}") from None


@cache
def _built_in(name: str) -> Profile:
    return parse_profile((_FOLDER / f"{name}.toml").read_text(encoding="utf-8"), name)


def _validated(keys: Mapping[str, Any], origin: str) -> Profile:
    try:
        return msgspec.convert(keys, Profile)
    except msgspec.ValidationError as error:
        raise ProfileError(f"{origin} is not a valid profile: {str(error).replace('$.', '')}") from None
