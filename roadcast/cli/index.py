"""`roadcast index`."""

from typing import Annotated

import typer

from roadcast.cli._services import Kafka, SourceOrRun, load_watch, run_as_service
from roadcast.cli._shared import Overrides, parse_overrides


def command(
    source: SourceOrRun,
    search: Annotated[str, typer.Option(metavar="URL", help="OpenSearch or Elasticsearch.")] = "http://localhost:9200",
    kafka: Kafka = None,
    overrides: Overrides = None,
) -> None:
    """Index reports and alerts with their positions, from Kafka or from a run's log."""
    from roadcast.experiments.replay import Recording
    from roadcast.infrastructure.pipeline.search import SearchIndex

    run_as_service()
    if kafka:
        from roadcast.infrastructure.pipeline.indexer import follow

        watch, network = load_watch(source, overrides)
        follow(kafka, watch, SearchIndex(search, watch, network))
    recording = Recording(source, parse_overrides(overrides))
    index, name = SearchIndex(search, recording.watch, recording.network()), recording.name
    for _, reports, verdicts in recording.stream():
        index.add_reports(name, reports)
        index.add_alerts(name, verdicts)
    index.flush()
    print(f"Indexed {index.indexed['reports']:,} reports and {index.indexed['alerts']:,} alerts as the run {name}")
