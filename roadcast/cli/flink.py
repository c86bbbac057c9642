"""`roadcast flink`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from roadcast.base.errors import InputError
from roadcast.cli._services import Kafka, SourceOrRun, load_watch, run_as_service
from roadcast.cli._shared import Out, Overrides, parse_overrides, show_metrics


def command(
    source: SourceOrRun,
    python: Annotated[Path, typer.Option(metavar="FILE", help="An interpreter that has PyFlink.")] = Path(
        ".tools/flink/bin/python"
    ),
    kafka: Kafka = None,
    jar: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", exists=True, dir_okay=False, help="Flink's Kafka connector.")
    ] = None,
    parallelism: Annotated[int, typer.Option(min=1, max=128, help="How many workers share the regions.")] = 2,
    open_ports: Annotated[bool, typer.Option("--open-ports", help="Let Flink listen on every interface.")] = False,
    overrides: Overrides = None,
    out: Out = None,
) -> None:
    """Run the detector as a Flink job, on Kafka's reports or on a run's log."""
    from roadcast.experiments.replay import replay
    from roadcast.experiments.results import default_folder
    from roadcast.infrastructure.pipeline import flink

    run_as_service()
    cluster = flink.Cluster(python, parallelism, open_ports)
    if kafka is None:
        engine = partial(flink.judge_log, cluster)
        result = replay(source, out or default_folder("flink"), parse_overrides(overrides), engine)
        show_metrics(result.metrics, result.folder)
    elif not jar:
        raise InputError(
            "--kafka needs --jar with Apache's flink-sql-connector-kafka jar, which PyFlink does not include"
        )
    else:
        flink.serve_kafka(cluster, load_watch(source, overrides)[0], kafka, jar)
