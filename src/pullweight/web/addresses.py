"""Where pages live. Every page but the front one is at METHOD/KIND/SLUG.html, on a server and in a folder alike."""

import re
import unicodedata
from collections.abc import Hashable, Iterable
from hashlib import blake2b
from typing import Generic, TypeVar

Key = TypeVar("Key", bound=Hashable)

ALL = "all"
"""The slug of a page that is the only one of its kind, or that no filter narrows."""

_WORDS = re.compile(r"[a-z0-9]+")


def slug(key: Hashable, label: str) -> str:
    """A file name that is safe everywhere: some of the label to read, and a hash of the key to tell it apart."""
    words = _WORDS.findall(unicodedata.normalize("NFKD", label[:48]).encode("ascii", "ignore").decode().lower())
    return "-".join([*words, blake2b(repr(key).encode(), digest_size=6).hexdigest()])


class Slugs(Generic[Key]):
    """Some keys and their slugs, each way round."""

    def __init__(self, labelled: Iterable[tuple[Key, str]]) -> None:
        self.of = {key: slug(key, label) if label else ALL for key, label in labelled}
        self.keys = {name: key for key, name in self.of.items()}
