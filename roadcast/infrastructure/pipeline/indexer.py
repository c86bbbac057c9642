"""Follows Kafka's two topics into the search index."""

import logging
from contextlib import closing
from typing import NoReturn

from roadcast.infrastructure.detection.verdicts import VERDICT
from roadcast.infrastructure.monitor import Watch
from roadcast.infrastructure.pipeline.kafka import Topics
from roadcast.infrastructure.pipeline.rows import from_rows
from roadcast.infrastructure.pipeline.search import SearchIndex

_FLUSH_EVERY_S = 1.0
_log = logging.getLogger(__name__)


def follow(servers: str, watch: Watch, index: SearchIndex) -> NoReturn:
    """Offsets are committed after what they cover is indexed, so a restart may repeat a document but loses none."""
    with closing(Topics(servers, watch.settings.topic)) as topics:
        topics.read_from({name: topics.committed(name) for name in (topics.reports, topics.verdicts)})
        _log.info("ready: indexing %s and %s", topics.reports, topics.verdicts)
        while True:
            for record in topics.read(_FLUSH_EVERY_S):
                try:
                    # Another map's region numbers would be indexed at the wrong places.
                    if record.get("digest", watch.digest) != watch.digest:
                        if record["kind"] == "clock" and record["sequence"] == 0:
                            _log.warning("passing over the run %r, which has other settings", record["run"])
                    elif record["kind"] in ("reports", "stale"):
                        index.add_reports(record["run"], from_rows(record["reports"], watch.report_type))
                    elif record["kind"] == "verdicts":
                        index.add_alerts(record["run"], from_rows(record["verdicts"], VERDICT))
                except (ValueError, LookupError, TypeError, OverflowError) as error:
                    _log.warning("passed over a malformed record: %r", error)
            index.flush()
            topics.commit()
