"""Parquet files whose row groups are too large to stream: Polars holds a whole group to read any row of it."""

from pathlib import Path

from pullweight.errors import InputError
from pullweight.progress import log
from pullweight.sources.formats.content import Content
from pullweight.table.pieces import BATCH_ROWS

LARGEST_GROUP_BYTES = 200 << 20
# About what a footer spends on one column of one group, and at most on a column's name and type.
_FOOTER_BYTES_PER_CHUNK = 120
_FOOTER_BYTES_PER_COLUMN = 600


def regrouped(content: Content, width: int) -> Path | None:
    """A temporary copy in small groups, if the file needs one. PyArrow can stream a group."""
    if content.gzipped or content.size <= LARGEST_GROUP_BYTES:
        return None
    footer = int.from_bytes(content.read(content.size - 8)[:4], "little")
    likely_groups = (footer / width - _FOOTER_BYTES_PER_COLUMN) / _FOOTER_BYTES_PER_CHUNK
    if content.size <= likely_groups * LARGEST_GROUP_BYTES / 2:
        return None
    return _rewritten(content)


def _rewritten(content: Content) -> Path | None:
    import pyarrow
    from pyarrow import parquet

    try:
        with parquet.ParquetFile(content.path, buffer_size=1 << 20, pre_buffer=False) as file:
            if content.size <= file.num_row_groups * LARGEST_GROUP_BYTES:
                return None
            log.info("Copying %s to a temporary file, because its row groups are too large to stream.", content.label)
            path = content.scratch_path()
            with parquet.ParquetWriter(path, file.schema_arrow, use_dictionary=False, write_statistics=False) as copy:
                for batch in file.iter_batches(BATCH_ROWS):
                    copy.write_batch(batch)
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"Cannot copy {content.label} to a temporary file: {error}") from None
    return path
