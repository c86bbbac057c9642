"""How to reach Kafka, for our client and for Flink's. Credentials come from the environment."""

import json
import os


def topic_names(prefix: str) -> tuple[str, str]:
    return f"{prefix}.reports", f"{prefix}.verdicts"


def client_properties(servers: str) -> dict[str, str]:
    """For librdkafka. With a user name or an authority's certificate, TLS is on unless the protocol says otherwise."""
    username, password, authority, mechanism, protocol = (
        os.environ.get(f"ROADCAST_KAFKA_{name}", "")
        for name in ("USERNAME", "PASSWORD", "CA_FILE", "MECHANISM", "PROTOCOL")
    )
    properties = {
        "bootstrap.servers": servers,
        "security.protocol": protocol.upper() or ("SASL_SSL" if username else "SSL" if authority else "PLAINTEXT"),
        "ssl.ca.location": authority,
    }
    if username:
        properties |= {
            "sasl.mechanism": mechanism.upper() or "PLAIN",
            "sasl.username": username,
            "sasl.password": password,
        }
    return {key: value for key, value in properties.items() if value}


def java_properties(servers: str, shaded: bool) -> dict[str, str]:
    """The same for the Java client. `shaded` is for flink-sql-connector-kafka, which renames Kafka's classes."""
    properties = client_properties(servers)
    if authority := properties.pop("ssl.ca.location", None):
        properties |= {"ssl.truststore.type": "PEM", "ssl.truststore.location": authority}
    if "sasl.username" in properties:
        module = "plain.PlainLoginModule" if properties["sasl.mechanism"] == "PLAIN" else "scram.ScramLoginModule"
        package = ("org.apache.flink.kafka.shaded." if shaded else "") + "org.apache.kafka.common.security"
        name, password = (
            json.dumps(properties.pop(f"sasl.{key}", ""), ensure_ascii=False) for key in ("username", "password")
        )
        properties["sasl.jaas.config"] = f"{package}.{module} required username={name} password={password};"
    return properties
