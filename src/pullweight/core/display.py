"""How an object of any layer is shown in a notebook, without knowing the views."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

as_html: "Callable[[object], str | None] | None" = None
"""The package sets this, as only it may know of every layer."""


class Displayed:
    def _repr_html_(self) -> str | None:
        return as_html(self) if as_html else None
