"""A connection to an MQTT broker that mends itself."""

import queue
import socket
import threading
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from roadcast.infrastructure.pipeline import ServiceError, require_extra
from roadcast.infrastructure.pipeline.credentials import login, tls_context

if TYPE_CHECKING:
    from paho.mqtt.client import MQTTMessage

_CONNECT_S = 5.0
_MOST_WAITING = 10_000


class Connection:
    def __init__(self, url: str, subscriptions: Mapping[str, int], session: str = "") -> None:
        """`subscriptions` gives each topic's QoS. The broker keeps a named session's messages until `acknowledge`."""
        require_extra("paho")
        from paho.mqtt import client, enums

        self.url, self._subscriptions = url, list(subscriptions.items())
        self._inbox: queue.Queue[MQTTMessage] = queue.Queue()
        self._settled, self._refusal = threading.Event(), ""
        self.dropped = 0
        """Messages that came faster than they could be handled."""
        self._client = client.Client(
            enums.CallbackAPIVersion.VERSION2, session, clean_session=not session, manual_ack=bool(session)
        )
        self._client.on_connect, self._client.on_subscribe = self._connected, self._subscribed
        self._client.on_message = self._received
        # Without this a round trip waits 40 ms for an acknowledgement.
        self._client.on_socket_open = lambda _, __, s: s.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # type: ignore[attr-defined]
        self._client.reconnect_delay_set(1, 1)
        self._client.connect_timeout = _CONNECT_S
        address = urlsplit(url)
        secure, host = address.scheme == "mqtts", address.hostname or ""
        if user := login("MQTT", url):
            self._client.username_pw_set(*user)
        try:
            if secure:
                self._client.tls_set_context(tls_context("MQTT"))
            self._client.connect(host, address.port or (8883 if secure else 1883), keepalive=10)
        except (OSError, UnicodeError) as error:
            raise ServiceError(f"cannot reach the MQTT broker at {url}: {error}") from None
        self._client.loop_start()
        if not self._settled.wait(_CONNECT_S) or self._refusal:
            self.close()
            cause = self._refusal or "it did not answer. Does that port need mqtts://, or a client certificate?"
            raise ServiceError(f"the MQTT broker at {url} did not accept the connection: {cause}")

    @property
    def connected(self) -> bool:
        return self._client.is_connected()

    def publish(self, topic: str, payload: str, qos: int = 0, retain: bool = False) -> None:
        self._client.publish(topic, payload, qos, retain)

    def receive(self, timeout_s: float) -> "MQTTMessage | None":
        try:
            return self._inbox.get(timeout=max(timeout_s, 0))
        except queue.Empty:
            return None

    def acknowledge(self, message: "MQTTMessage") -> None:
        self._client.ack(message.mid, message.qos)

    def close(self) -> None:
        self._client.disconnect()
        self._client.loop_stop()

    def _connected(self, client: Any, _: Any, __: Any, reason: Any, ___: Any) -> None:
        if reason.is_failure:
            self._refusal = f"{reason}. It takes ROADCAST_MQTT_USERNAME and ROADCAST_MQTT_PASSWORD"
            self._settled.set()
        else:
            client.subscribe(self._subscriptions)

    def _subscribed(self, _: Any, __: Any, ___: int, reasons: list[Any], ____: Any) -> None:
        if any(reason.is_failure for reason in reasons):
            self._refusal = f"it does not allow subscribing to {self._subscriptions[0][0]}"
        self._settled.set()

    def _received(self, _: Any, __: Any, message: "MQTTMessage") -> None:
        # The broker itself holds back what needs an acknowledgement.
        if message.qos or self._inbox.qsize() < _MOST_WAITING:
            self._inbox.put(message)
        else:
            self.dropped += 1
