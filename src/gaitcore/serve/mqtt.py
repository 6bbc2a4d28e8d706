"""A site's events, published to an MQTT broker."""

import json
import logging
import sys
from contextlib import suppress
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from gaitcore.base.errors import GaitError
from gaitcore.io.urls import redacted

PORTS = {"mqtt": 1883, "mqtts": 8883}
# So many messages wait for a broker that is away. Later ones are dropped.
QUEUED = 1000

log = logging.getLogger(__name__)


class Broker:
    """A connection to mqtt[s]://[USER:PASSWORD@]HOST[:PORT][/PREFIX] that is kept up on its own thread."""

    def __init__(self, url: str) -> None:
        self._name, self._states, self._complained = redacted(url), dict[str, str](), False
        try:
            parts = urlsplit(url)
            host, port = parts.hostname or "", parts.port or PORTS[parts.scheme]
            self._prefix = parts.path.strip("/") or "gaitcore"
            if parts.scheme not in PORTS or parts.query or parts.fragment or {*"+@"} & {*self._prefix}:
                raise ValueError
            self._client = client = Client(CallbackAPIVersion.VERSION2)
            client.max_queued_messages_set(QUEUED)
            client.connect_async(host, port, keepalive=20)
        except KeyError, ValueError:
            raise GaitError(
                f"{self._name}: no address of a broker; give mqtt://USER:PASSWORD@HOST:PORT/PREFIX, "
                "with signs in the password percent-encoded"
            ) from None
        if parts.username:
            client.username_pw_set(unquote(parts.username), unquote(parts.password or ""))
        if parts.scheme == "mqtts":
            client.tls_set()
        client.reconnect_delay_set(1, 10)
        client.will_set(f"{self._prefix}/status", "offline", qos=1, retain=True)
        client.on_connect = self._on_connect
        # The library passes no cause, but it calls this while it handles the error.
        client.on_connect_fail = lambda *_: self._complain(f"cannot connect ({sys.exception()})")
        client.loop_start()

    @property
    def connected(self) -> bool:
        return self._client.is_connected()

    def publish(self, record: dict[str, Any]) -> None:
        """Queue an event. People's names are only ever in the payload, and a camera's is percent-encoded."""
        topic = self._prefix
        if "camera" in record:
            topic += f"/cameras/{quote(record['camera'], safe='')}"
        if record["event"] == "camera":
            self._states[topic] = record["state"]
            self._client.publish(f"{topic}/state", record["state"], qos=1, retain=True)
        self._client.publish(f"{topic}/events", json.dumps(record), qos=1)

    def close(self) -> None:
        if self.connected:
            with suppress(ValueError, RuntimeError):  # the queue is full, or the broker has just gone
                self._client.publish(f"{self._prefix}/status", "offline", 1, True).wait_for_publish(2)
        self._client.disconnect()
        self._client.loop_stop()

    def _on_connect(self, client: Client, _data: Any, _flags: Any, reason: Any, _properties: Any) -> None:
        if reason.is_failure:
            self._complain(f"the broker refuses ({reason})")
            return
        log.info("%s: connected", self._name)
        self._complained = False
        client.publish(f"{self._prefix}/status", "online", qos=1, retain=True)
        for topic, state in list(self._states.items()):
            client.publish(f"{topic}/state", state, qos=1, retain=True)

    def _complain(self, trouble: str) -> None:
        if not self._complained:
            log.warning("%s: %s; trying again", self._name, trouble)
        self._complained = True
