"""Profiles: what each column of a game's box score means."""

from pullweight.profile.loading import BUILT_IN, ProfileLike, load_profile, parse_profile, profile_keys, read_section
from pullweight.profile.schema import Columns, Profile

__all__ = [
    "BUILT_IN",
    "Columns",
    "Profile",
    "ProfileLike",
    "load_profile",
    "parse_profile",
    "profile_keys",
    "read_section",
]
