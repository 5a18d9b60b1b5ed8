"""The `pullweight` program."""

import gc
import os
import signal
import sys


def start() -> None:
    # Imports make a great many objects that live to the end. Searching them for garbage, then and at exit, would take
    # a fifth of a short command's time.
    gc.set_threshold(200_000)
    # Polars' allocator hands large blocks back at once, and a stream of batches would fault them all in again.
    # And with an arena for each thread, one step cannot reuse what the step before it has freed.
    os.environ.setdefault("_RJEM_MALLOC_CONF", f"oversize_threshold:0,narenas:{(os.cpu_count() or 1) // 4 + 1}")
    # We keep every core busy ourselves. OpenBLAS's threads would spin beside ours after each small product.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Unwind as for Ctrl-C, which clears away drafts and temporary files.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    from pullweight.cli import main

    try:
        main()
    finally:
        gc.freeze()


if __name__ == "__main__":
    start()
