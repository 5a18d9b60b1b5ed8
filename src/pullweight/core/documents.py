"""Versioned JSON files: the envelope that models and rating states share."""

import os
import re
import zlib
from base64 import b64encode
from collections.abc import Iterator, Mapping
from contextlib import suppress
from math import prod
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from pullweight.core.atomic import replacing
from pullweight.core.errors import ModelError, UsageError
from pullweight.core.limits import MAX_MODEL_BYTES

Document = TypeVar("Document", bound="Envelope")

_FORMAT = re.compile(rb'\s*\{\s*"format"\s*:\s*"(pullweight [a-z ]+)"')
# A multiple of 3, so that the pieces' base64 joins up.
_PIECE_BYTES = 3 << 20


class Envelope(msgspec.Struct):
    format: str
    version: int


class Array(msgspec.Struct):
    """An array as base64, which is exact and loads many times faster than decimal digits."""

    type: Literal["<f8", "<f4", "<i8", "<i4", "<i2", "|i1", "|u1", "|b1"]
    shape: Annotated[tuple[Annotated[int, msgspec.Meta(ge=0, lt=1 << 40)], ...], msgspec.Meta(max_length=8)]
    crc32: int
    data: bytearray

    @classmethod
    def of(cls, array: NDArray[Any]) -> "Array":
        data: Any = np.ascontiguousarray(array).reshape(-1).view(np.uint8).data
        return cls(array.dtype.str, array.shape, zlib.crc32(data), data)  # type: ignore[arg-type]

    def values(self) -> NDArray[Any]:
        size = np.dtype(self.type).itemsize
        huge = prod(max(length, 1) for length in self.shape) >= 1 << 48
        if huge or len(self.data) != size * prod(self.shape) or zlib.crc32(self.data) != self.crc32:
            raise ModelError("one of its tables does not match its size or checksum")
        return np.frombuffer(self.data, self.type).reshape(self.shape)


def format_of(path: str | os.PathLike[str]) -> str | None:
    """Which of our documents a file starts as, so that one that was cut off is known too."""
    file = Path(path).expanduser()
    with suppress(OSError):
        if file.is_file():
            with file.open("rb") as opened:
                return found[1].decode() if (found := _FORMAT.match(opened.read(200))) else None
    return None


def write_document(path: str | os.PathLike[str], document: Envelope) -> None:
    """A file that holds anything but a document of the same format, such as the data, is never replaced."""
    with replacing(path) as draft:
        if (file := Path(path).expanduser()).exists() and file.stat().st_size and format_of(file) != document.format:
            raise UsageError(
                f"Writing {path} would replace a file that is not a {document.format}. Choose another name."
            )
        with draft.open("wb") as written:
            written.writelines(_json_pieces(document))


def _json_pieces(value: object) -> Iterator[bytes]:
    """JSON in pieces, so that a large model's arrays are not all held a second time as text."""
    if isinstance(value, memoryview):
        yield b'"'
        yield from (b64encode(value[start : start + _PIECE_BYTES]) for start in range(0, len(value), _PIECE_BYTES))
        yield b'"'
    elif _holds_array(value):
        for position, (key, member) in enumerate(_members(value).items()):
            yield (b"," if position else b"{") + msgspec.json.encode(key) + b":"
            yield from _json_pieces(member)
        yield b"}"
    else:
        yield msgspec.json.encode(value)


def _holds_array(value: object) -> bool:
    return isinstance(value, Array) or any(map(_holds_array, _members(value).values()))


def _members(value: object) -> Mapping[str, object]:
    return (
        msgspec.structs.asdict(value) if isinstance(value, msgspec.Struct) else value if isinstance(value, dict) else {}
    )


def read_document(path: str | os.PathLike[str], kind: type[Document], format: str, version: int) -> Document:
    """Decode a file, or say why not: missing, too large, something else, too new or damaged."""
    file = Path(path).expanduser()
    try:
        if not file.is_file():
            raise ModelError(f"There is no {format} at {path}.")
        if file.stat().st_size > MAX_MODEL_BYTES:
            raise ModelError(f"{path} is over the limit of {MAX_MODEL_BYTES >> 30} GB for a {format}.")
        content = file.read_bytes()
    except OSError as error:
        raise ModelError(f"Cannot read {path}: {error.strerror}.") from None

    def decode(shape: type[Document]) -> Document:
        try:
            document = msgspec.json.decode(content, type=shape)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise ModelError(f"{path} is damaged, or is not a {format}: {error}.") from None
        if document.format != format or document.version < 1:
            raise ModelError(f"{path} is not a {format}.")
        if document.version > version:
            raise ModelError(
                f"{path} is from a newer version of pullweight (format {document.version}; "
                f"this one reads up to {version}). Upgrade pullweight to open it."
            )
        return document

    try:
        return decode(kind)
    except ModelError:
        # A newer format need not have this one's fields, so let the envelope speak first.
        decode(Envelope)  # type: ignore[arg-type]
        raise
