"""The `[sheep]` section of a profile."""

from msgspec import Struct

from pullweight.profile.expression import Formula


class SheepSection(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    def formulas(self) -> dict[str, Formula]:
        """Further columns that the canonical table must hold for this section."""
        return {}
