"""The row groups of a Parquet file. Polars holds a whole group to read any row of it."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from pullweight.core.progress import log
from pullweight.files.formats.content import Content
from pullweight.table.partitions import BATCH_ROWS

LARGEST_GROUP_BYTES = 200 << 20
# For a smaller file, importing PyArrow costs more than knowing the groups saves.
LARGE_FILE_BYTES = 32 << 20


def group_heights(content: Content) -> list[int] | None:
    """How many rows each group of a large file has."""
    if content.gzipped or content.size <= LARGE_FILE_BYTES:
        return None
    import pyarrow
    from pyarrow import parquet

    try:
        footer = parquet.read_metadata(content.path)
    except (pyarrow.ArrowException, OSError):
        raise content.unreadable("Parquet") from None
    return [footer.row_group(index).num_rows for index in range(footer.num_row_groups)]


def spans(heights: Sequence[int], most: int) -> Iterator[tuple[int, int]]:
    """The start and height of partitions of at most `most` rows. Each is whole groups, or lies within one."""
    start = held = 0
    for height in heights:
        if held and held + height > most:
            yield start, held
            start, held = start + held, 0
        if height <= most:
            held += height
            continue
        yield from ((start + offset, min(most, height - offset)) for offset in range(0, height, most))
        start += height
    if held or not start:
        yield start, held


def regrouped(content: Content) -> Path:
    """A temporary copy in groups of `BATCH_ROWS`. PyArrow can stream a group."""
    import pyarrow
    from pyarrow import parquet

    log.info("Copying %s to a temporary file, because its row groups are too large to stream.", content.label)
    try:
        with (
            content.copying() as path,
            parquet.ParquetFile(content.path, buffer_size=1 << 20, pre_buffer=False) as file,
            parquet.ParquetWriter(path, file.schema_arrow, use_dictionary=False, write_statistics=False) as copy,
        ):
            for batch in file.iter_batches(BATCH_ROWS):
                copy.write_batch(batch)
    except pyarrow.ArrowException:
        raise content.unreadable("Parquet") from None
    return path
