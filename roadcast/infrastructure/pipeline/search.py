"""Indexes reports and alerts, with their positions, in OpenSearch or Elasticsearch. Plain HTTP serves both."""

import json
from base64 import b64encode
from collections.abc import Iterator
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from itertools import batched
from typing import Any
from urllib.parse import urlsplit

import numpy as np

from roadcast.base.errors import InputError
from roadcast.infrastructure.alerts import alerts_in
from roadcast.infrastructure.detection.verdicts import Verdicts
from roadcast.infrastructure.monitor import Watch
from roadcast.infrastructure.pipeline import ServiceError
from roadcast.infrastructure.pipeline.credentials import login, tls_context
from roadcast.infrastructure.pipeline.messages import Schema
from roadcast.infrastructure.pipeline.rows import FORMAT, as_json, to_rows
from roadcast.maps.network import Network
from roadcast.v2x.reports import Reports

_DOCUMENTS_PER_REQUEST = 5000
_TYPES = {
    "keyword": ("run", "vehicle", "region", "id", "change", "metric", "cause"),
    "double": ("time_s", "received_s", "raised_s", "expires_s", "x", "y", "mu"),
    "geo_point": ("location",),
}


class SearchIndex:
    """Documents have fixed ids, so indexing the same thing again doubles nothing."""

    def __init__(self, url: str, watch: Watch, network: Network) -> None:
        address = urlsplit(url)
        if "@" in url:
            raise InputError("leave credentials out of --search: set ROADCAST_SEARCH_USERNAME and _PASSWORD")
        try:
            host, port = address.hostname or "", address.port
        except ValueError:
            host = ""
        if address.scheme not in ("http", "https") or not host:
            raise InputError(f"--search must look like http://localhost:9200, not {url!r}")
        self._url, self._path, self._watch, self._network = url, address.path.rstrip("/"), watch, network
        self._schema, self._names = Schema(watch, network), [*watch.regions.names, None]
        self._headers = {"Content-Type": "application/json"}
        if user := login("SEARCH", url):
            secret = f"{user[0]}:{user[1] or ''}"
            self._headers["Authorization"] = f"Basic {b64encode(secret.encode()).decode()}"
        timeout = watch.settings.timeout_s
        self._server = (
            HTTPSConnection(host, port, timeout=timeout, context=tls_context("SEARCH"))
            if address.scheme == "https"
            else HTTPConnection(host, port, timeout=timeout)
        )
        self._waiting: list[tuple[str, str, dict[str, Any]]] = []
        self.indexed = {"reports": 0, "alerts": 0}
        fields: dict[str, Any] = {name: {"type": kind} for kind, names in _TYPES.items() for name in names}
        # In map metres the shapes are kept, but cannot be searched.
        stored = {"type": "object", "enabled": False}
        fields |= {"area": {"type": "geo_shape"} if network.is_geographic else stored, "approaches": stored}
        for index in self.indexed:
            mappings = {"mappings": {"_meta": {"format": FORMAT}, "properties": fields}}
            self._request("PUT", f"{watch.settings.topic}-{index}", json.dumps(mappings), "resource_already_exists")

    def add_reports(self, run: str, reports: Reports) -> None:
        regions, places = self._watch.locate(reports).tolist(), self._locations(reports["x"], reports["y"])
        for row, region, place in zip(to_rows(reports), regions, places, strict=True):
            row |= {"run": run, "vehicle": str(row["vehicle"]), "region": self._names[region], **place}
            self._add("reports", f"{run}-{row['vehicle']}-{row['time_s']}", row)

    def add_alerts(self, run: str, verdicts: Verdicts) -> None:
        for alert in alerts_in(verdicts, self._watch):
            middle = self._watch.regions.areas[alert.region].shape.representative_point()
            (place,) = self._locations(np.array([middle.x]), np.array([middle.y]))
            document = {**self._schema.alert(alert), "run": run, "x": middle.x, "y": middle.y, **place}
            self._add("alerts", f"{run}-{alert.id}-{alert.version}", document)

    def flush(self) -> None:
        for part in batched(self._waiting, _DOCUMENTS_PER_REQUEST):
            lines = (
                as_json(line)
                for index, name, document in part
                for line in ({"index": {"_index": f"{self._watch.settings.topic}-{index}", "_id": name}}, document)
            )
            answer = self._request("POST", "_bulk?filter_path=items.*.error", "\n".join(lines) + "\n")
            if refused := answer.get("items"):
                raise ServiceError(f"{self._url} refused {len(refused)} documents: {refused[0]['index']['error']}")
        self._waiting = []

    def _add(self, index: str, name: str, document: dict[str, Any]) -> None:
        self._waiting.append((index, name, document))
        self.indexed[index] += 1
        if len(self._waiting) >= _DOCUMENTS_PER_REQUEST:
            self.flush()

    def _locations(self, x: Any, y: Any) -> Iterator[dict[str, Any]]:
        if not self._network.is_geographic:
            return iter([{}] * len(x))
        points = np.column_stack(self._network.to_lon_lat(x, y))
        return ({"location": point.tolist()} if np.isfinite(point).all() else {} for point in points)

    def _request(self, method: str, path: str, body: str, harmless: str | None = None) -> dict[str, Any]:
        try:
            self._server.request(method, f"{self._path}/{path}", body.encode(), self._headers)
            response = self._server.getresponse()
            text = response.read().decode(errors="replace")
            if response.status >= 300 and not (harmless and harmless in text):
                raise ServiceError(f"the search server at {self._url} answered {response.status}: {text[:300]}")
            return dict(json.loads(text))
        except (OSError, HTTPException, ValueError) as error:
            raise ServiceError(f"cannot use the search server at {self._url}: {error}") from None
        finally:
            self._server.close()  # an idle connection may be gone by the next request
