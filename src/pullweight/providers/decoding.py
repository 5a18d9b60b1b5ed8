"""Finding the JSON documents of one shape among the inputs."""

import re
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import msgspec

from pullweight.core import progress
from pullweight.core.errors import InputError
from pullweight.files.formats.json_input import JsonInput
from pullweight.table import Input
from pullweight.table.partitions import in_threads

Result = TypeVar("Result")


def decode_each(
    inputs: Sequence[Input], shape: Any, depths: str, digest: Callable[[Any, str], Result]
) -> tuple[list[Result], list[Input]]:
    """`digest(document, label)` of each JSON input that has this msgspec `shape`, and the inputs that do not.

    `depths` is a pattern for the paths that only this format has. A fault there means damage, not another format.
    """

    def decode(source: Input) -> Result | None:
        try:
            return digest(source.decoded(shape), source.label) if isinstance(source, JsonInput) else None
        except msgspec.ValidationError as error:
            if re.search(depths, str(error)):
                raise InputError(f"{source.label} is damaged: {error}.") from None
            return None

    if not any(isinstance(source, JsonInput) for source in inputs):
        return [], list(inputs)
    digests, others = [], []
    with progress.track("Reading JSON", len(inputs)) as advance:
        for source, result in zip(inputs, in_threads(decode, inputs), strict=True):
            if result is None:
                others.append(source)
            else:
                digests.append(result)
            advance(1)
    return digests, others
