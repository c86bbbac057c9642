"""Passwords and certificates for the MQTT broker and the search server. They come from the environment alone."""

import os
import ssl
from urllib.parse import urlsplit

from roadcast.infrastructure.pipeline import ServiceError

_LOOPBACK = ("localhost", "127.0.0.1", "::1")


def login(service: str, url: str) -> tuple[str, str | None] | None:
    """ROADCAST_<service>_USERNAME and _PASSWORD, if set. Without TLS they go to this machine alone."""
    if not (username := os.environ.get(f"ROADCAST_{service}_USERNAME")):
        return None
    address = urlsplit(url)
    if address.scheme not in ("mqtts", "https") and address.hostname not in _LOOPBACK:
        raise ServiceError(f"the password would travel to {url} in the clear. Use {address.scheme}s://")
    return username, os.environ.get(f"ROADCAST_{service}_PASSWORD")


def tls_context(service: str) -> ssl.SSLContext:
    """Trusts ROADCAST_<service>_CA_FILE or else the system's authorities, and presents _CERT_FILE with _KEY_FILE."""
    authority, certificate, key = (os.environ.get(f"ROADCAST_{service}_{name}_FILE") for name in ("CA", "CERT", "KEY"))
    try:
        context = ssl.create_default_context(cafile=authority)
        if certificate:
            context.load_cert_chain(certificate, key)
    except OSError as error:
        raise ServiceError(f"cannot use ROADCAST_{service}_CA_FILE, _CERT_FILE or _KEY_FILE: {error}") from None
    return context
