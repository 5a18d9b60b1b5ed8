"""Notes are silenced for one context, and for no other."""

from threading import Thread

from pullweight.core.progress import log, silenced, waits
from pullweight.table.partitions import in_threads


def test_silence_covers_its_own_workers_and_spares_other_threads(caplog):
    with caplog.at_level("INFO", "pullweight"):
        with silenced():
            log.info("note")
            list(in_threads(log.info, ["worker", "worker"]))
            log.warning("warning")
            waits.info("wait")
            other = Thread(target=log.info, args=["other thread"])
            other.start()
            other.join()
        log.info("after")
    assert caplog.messages == ["warning", "wait", "other thread", "after"]
