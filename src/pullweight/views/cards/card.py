"""A finished card."""

import os
from dataclasses import dataclass
from pathlib import Path

from pullweight.core.atomic import replacing
from pullweight.core.errors import UsageError
from pullweight.core.extras import require

WIDTH, PNG_WIDTH = 720, 1200


def check_card(path: str | os.PathLike[str]) -> None:
    if (suffix := Path(path).suffix.lower()) not in (".png", ".svg"):
        raise UsageError(f"Cannot write {path}: a card is a .png or .svg file.")
    if suffix == ".png":
        require("web")


@dataclass(frozen=True, repr=False)
class Card:
    """A picture. Get one from a function of `pullweight.cards`.

    Attributes
    ----------
    svg : str
        The picture as SVG, which holds no script and loads nothing.
    text : str
        What it says, in lines: its alternative text, or a reply where pictures are not allowed.

    Examples
    --------
    >>> import pullweight as pw
    >>> table = pw.read(pw.simulate.league(games=60).rows)
    >>> card = pw.cards.leaderboard(pw.fit(table), table, top=3)
    >>> card.svg[:4], card.text.splitlines()[1][:13]
    ('<svg', 'League: Top 3')
    """

    svg: str
    text: str

    def png(self) -> bytes:
        r"""Draw the picture with this machine's fonts. It needs the `web` extra.

        Returns
        -------
        bytes
            A PNG file, 1,200 pixels wide.

        Examples
        --------
        >>> import pullweight as pw
        >>> table = pw.read(pw.simulate.league(games=60).rows)
        >>> pw.cards.leaderboard(pw.fit(table), table, top=1).png()[:4]
        b'\x89PNG'
        """
        require("web")
        import vl_convert

        return vl_convert.svg_to_png(self.svg, scale=PNG_WIDTH / WIDTH)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the picture.

        Parameters
        ----------
        path : str or path
            A ``.png`` or ``.svg`` file, which is replaced whole or not at all.

        Examples
        --------
        >>> import tempfile, pullweight as pw
        >>> table = pw.read(pw.simulate.league(games=60).rows)
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     pw.cards.series(pw.fit(table), table).save(f"{folder}/series.svg")
        """
        check_card(path)
        picture = self.png() if Path(path).suffix.lower() == ".png" else self.svg.encode()
        with replacing(path) as draft:
            draft.write_bytes(picture)

    def __repr__(self) -> str:
        return self.text

    def _repr_svg_(self) -> str:
        return self.svg
