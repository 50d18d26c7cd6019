"""Ports for servers that must be told theirs, and that may take a minute to listen or be restarted on it."""

import random
import socket

# Below the range from which the system gives ports to other listeners and to outgoing connections.
_PORTS = range(20_000, 32_000)
_claims = []


def free_port():
    """No other test is given it while this process lives: its UDP twin is held as a claim."""
    for port in random.SystemRandom().sample(_PORTS, 500):
        claim = socket.socket(type=socket.SOCK_DGRAM)
        try:
            claim.bind(("127.0.0.1", port))
            socket.create_server(("127.0.0.1", port)).close()
        except OSError:
            claim.close()
        else:
            _claims.append(claim)
            return port
    raise OSError("No port is free.")


def free_ports(count):
    return [free_port() for _ in range(count)]
