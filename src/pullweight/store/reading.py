"""Reading a store, without locks, while fetches add to it."""

import os
from collections.abc import Callable, Collection
from pathlib import Path

import polars as pl

from pullweight.core.errors import InputError
from pullweight.store.manifest import EVERYTHING, MANIFEST, Keys, Span, read_manifest, scan, spans
from pullweight.store.tables import CLANS, IS_LESTAS, MATCHES, NICKNAMES, SNAPSHOTS, TANKS, VEHICLES, StoredTable


def is_store(path: str | os.PathLike[str]) -> bool:
    """Whether `path` is the folder of a store."""
    return (Path(path).expanduser() / MANIFEST).is_file()


class Store:
    """The rows in a folder that `pullweight fetch` filled, as Polars frames. To score them, use `pullweight.read`.

    It shows the store as it was when opened: what is added later never shows. It can be pickled and shared by threads.
    In place of ids, a method takes one of `account_spans()` or `match_spans()`, to read a large store in parts.

    Parameters
    ----------
    folder : str or path
        The store's folder.

    Raises
    ------
    ModelError
        If the folder is not a store, is damaged, or is of a newer format.

    Examples
    --------
    >>> import tempfile
    >>> from datetime import UTC, datetime
    >>> from pullweight.store import Store, StoreWriter
    >>> seen = pl.DataFrame({"account_id": [7], "nickname": "Ace", "seen_at": datetime(2024, 5, 1, tzinfo=UTC)})
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     StoreWriter(folder).add(snapshots=seen)
    ...     Store(folder).named(["ACE"]).select("account_id", "nickname").rows()
    [(7, 'Ace')]
    """

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder).expanduser().resolve()
        self._manifest = read_manifest(self.folder)
        self._commit = self._manifest.commit
        self.notes = self._manifest.notes

    @property
    def is_empty(self) -> bool:
        return not (self.has_snapshots or self.has_matches)

    @property
    def has_snapshots(self) -> bool:
        return bool(self._manifest.parts(SNAPSHOTS))

    @property
    def has_matches(self) -> bool:
        return bool(self._manifest.parts(MATCHES))

    def account_spans(self, rows: int = TANKS.part_rows) -> list[Span]:
        """Ranges of accounts, in order, that cover everyone and each hold about `rows` stored rows."""
        return spans(self._manifest.parts(TANKS) + self._manifest.parts(SNAPSHOTS), rows)

    def snapshots(self, accounts: Keys = EVERYTHING) -> pl.DataFrame:
        """A row for each time that an account was fetched, by `account_id` and then `seen_at`.

        Parameters
        ----------
        accounts : collection of int, optional
            Account ids. By default, everyone.

        Returns
        -------
        polars.DataFrame

        Examples
        --------
        >>> Store("blitz-store").snapshots()["nickname"].n_unique()
        5
        """
        return self._read(SNAPSHOTS, accounts, lambda rows: rows.sort("account_id", "seen_at", "commit"))

    def tanks(self, accounts: Keys = EVERYTHING, columns: Collection[str] = TANKS.schema) -> pl.DataFrame:
        """Every stored tank row, in no order, with the `seen_at` of its snapshot; or only some of their `columns`.

        A row stands until a later one for that account and tank replaces it: a snapshot need not repeat it.

        Parameters
        ----------
        accounts : collection of int, optional
            Account ids. By default, everyone.
        columns : collection of str, optional
            By default, all.

        Returns
        -------
        polars.DataFrame

        Examples
        --------
        >>> Store("blitz-store").tanks(columns=["tank_id", "battles"]).columns
        ['tank_id', 'battles']
        """
        return self._read(TANKS, accounts, lambda rows: rows.select(name for name in TANKS.schema if name in columns))

    def players(self, accounts: Keys = EVERYTHING) -> pl.DataFrame:
        """Each account's newest snapshot, with its `clan` tag. `sampled` says if it was ever drawn at random.

        An id has two rows if both Lesta and Wargaming have given it out.

        Parameters
        ----------
        accounts : collection of int, optional
            Account ids. By default, everyone.

        Returns
        -------
        polars.DataFrame

        Examples
        --------
        >>> Store("blitz-store").players()["clan"].unique().to_list()
        ['HERO']
        """
        account = ("account_id", IS_LESTAS)
        members = (
            self.clans()
            .select("seen_at", "region", account_id="members", clan="tag")
            .explode("account_id", empty_as_null=False)
            .sort("seen_at")
            .filter(pl.struct(account).is_last_distinct())
            .select("account_id", IS_LESTAS, "clan")
        )
        return (
            self.snapshots(accounts)
            .with_columns(IS_LESTAS, pl.col("sampled").any().over(account))
            .filter(pl.struct("account_id", "lesta").is_last_distinct())
            .join(members, on=["account_id", "lesta"], how="left", maintain_order="left")
            .drop("lesta")
        )

    def named(self, nicknames: Collection[str]) -> pl.DataFrame:
        """The `players` who now have one of these nicknames, in any letter case.

        Parameters
        ----------
        nicknames : collection of str

        Returns
        -------
        polars.DataFrame

        Examples
        --------
        >>> Store("blitz-store").named(["TANKER_1"])["nickname"].to_list()
        ['Tanker_1']
        """
        wanted = [nickname.lower() for nickname in nicknames]
        once = self._read(NICKNAMES, wanted, lambda rows: rows)["account_id"].to_list()
        return self.players(once).filter(pl.col("nickname").str.to_lowercase().is_in(wanted))

    def clans(self) -> pl.DataFrame:
        """Each fetched clan as last seen, with the account ids of its `members`.

        Returns
        -------
        polars.DataFrame

        Examples
        --------
        >>> Store("blitz-store").clans().select("region", "tag").rows()
        [('eu', 'HERO')]
        """
        return self._newest(CLANS, EVERYTHING).sort("seen_at").unique(["region", "tag"], keep="last")

    def vehicles(self) -> pl.DataFrame:
        """The tank list of each fetched region. Tanks that have left the game's list stay in it.

        Returns
        -------
        polars.DataFrame

        Examples
        --------
        >>> "tier" in Store("blitz-store").vehicles()
        True
        """
        return self._newest(VEHICLES, EVERYTHING)

    def match_spans(self) -> list[Span]:
        """Ranges of matches, in order, that cover them all and are each small enough to read at once."""
        return spans(self._manifest.parts(MATCHES), MATCHES.part_rows)

    def match_ids(self, among: Keys = EVERYTHING) -> set[str]:
        """The ids of the stored matches, or of those `among` some."""
        return set(self._read(MATCHES, among, lambda rows: rows.select("match_id"))["match_id"])

    def matches_without_timelines(self, region: str) -> set[str]:
        """The ids of the matches of one route that have no timeline."""

        def ids(among: Keys, timeline: pl.Expr) -> set[str]:
            chosen = self._read(MATCHES, among, lambda rows: rows.filter(timeline, region=region).select("match_id"))
            return set(chosen["match_id"])

        lacking = ids(EVERYTHING, pl.col("timeline").is_null())
        return lacking - ids(lacking, pl.col("timeline").is_not_null())

    def matches(self, ids: Keys = EVERYTHING) -> pl.DataFrame:
        """A row for each match, by `match_id`: `match` and `timeline` (which may be null) hold Riot's JSON.

        Parameters
        ----------
        ids : collection of str, optional
            Match ids. By default, all.

        Returns
        -------
        polars.DataFrame

        Examples
        --------
        >>> Store("league-store").matches()["timeline"].count()
        2
        """
        # Of two fetches at once, the later may not have got the timeline.
        return self._newest(MATCHES, ids, pl.col("timeline").is_not_null())

    def _newest(self, table: StoredTable, keys: Keys, *preferred: pl.Expr) -> pl.DataFrame:
        """The newest row of each subject, among those that are `preferred` if it has any."""
        rows = self._read(table, keys, lambda rows: rows.sort(*table.subject, *preferred, "seen_at", "commit"))
        return rows.unique(table.subject, keep="last", maintain_order=True)

    def _read(self, table: StoredTable, keys: Keys, shape: Callable[[pl.LazyFrame], pl.LazyFrame]) -> pl.DataFrame:
        while True:
            parts = self._manifest.parts(table)
            try:
                rows = scan(self.folder, table, parts, keys).filter(pl.col("commit") <= self._commit)
                return shape(rows).drop("commit", strict=False).collect()
            except (OSError, pl.exceptions.PolarsError) as error:
                # A merge may have moved the rows into other files, where their commit numbers still tell them apart.
                self._manifest = read_manifest(self.folder)
                if set(parts) <= set(self._manifest.parts(table)):
                    raise InputError(
                        f"The store {self.folder} is damaged: a file in {table.name}/ cannot be read ({error})."
                    ) from error
