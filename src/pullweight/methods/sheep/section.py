"""The `[sheep]` section of a profile."""

from typing import Annotated

from msgspec import Meta, Struct

from pullweight.profile import Profile, read_section

SPLIT_COLUMN = "sheep.split"
_OWN_TERMS = ("win", "exotic_pick", "poor_fit", "divisor")

Size = Annotated[float, Meta(ge=0, le=1_000_000)]


class SheepSection(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """How the Sheep score samples, weighs and attenuates. The defaults suit any game."""

    years: Annotated[int, Meta(ge=1, le=1000)] = 4
    """The sample reaches this far back from its newest game."""
    split: str | None = None
    """An expression whose text is a last cohort column."""
    weights: dict[str, Size | dict[str, Size]] = {}
    """For a stat, one weight or one for each role. Any that is not given is 1."""
    skip_if_mostly_zero: tuple[str, ...] = ()
    win: Size = 0.1
    exotic_pick: Size = 0.1
    poor_fit: Size = 0.05
    max_divisor: Annotated[float, Meta(ge=1, le=1_000_000)] = 1.8
    terms: Annotated[dict[str, str], Meta(max_length=50)] = {}
    """Expressions for what else the divisor adds."""

    def __post_init__(self) -> None:
        for name in _OWN_TERMS:
            if name in self.terms:
                raise ValueError(f"`{name}` is built in, so a term in [sheep.terms] needs another name")


def section_of(profile: Profile) -> SheepSection:
    return read_section(profile, "sheep", SheepSection)


def term_column(name: str) -> str:
    return f"sheep.terms.{name}"
