"""Listening sockets. They are made first, so that nothing has started if a port is taken."""

import errno
import os
import socket
from ipaddress import IPv4Address, IPv6Address, ip_address

from hirsel.shared.base.errors import HirselError, InputError


class PortRefused(HirselError):
    """The port is in use, or this user may not bind it."""


def listen(host: str, port: int, option: str) -> socket.socket:
    """Opens a listening socket. `option` is the flag that the error suggests for changing the port."""
    address = _address(host)
    try:
        listener = socket.create_server(
            (str(address), port),
            family=socket.AF_INET6 if address.version == 6 else socket.AF_INET,
            dualstack_ipv6=str(address) == "::",
            backlog=1024,
        )
    except OSError as error:
        if error.errno == errno.EADDRNOTAVAIL:
            raise InputError(f"Cannot listen on {host}: it is not an address of this machine.") from None
        cause = os.strerror(error.errno or errno.EINVAL).lower()
        raise PortRefused(
            f"Cannot listen on {host} port {port}: {cause}. Choose another with {option}."
        ) from None
    # Connections inherit this. Without it a body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    os.register_at_fork(after_in_child=listener.close)  # or the agents would keep the port taken
    return listener


def is_loopback(host: str) -> bool:
    return _address(host).is_loopback


def _address(host: str) -> IPv4Address | IPv6Address:
    try:
        return ip_address("127.0.0.1" if host == "localhost" else host.strip("[]"))
    except ValueError:
        raise InputError(
            f"Cannot listen on {host!r}. Give an address, such as 127.0.0.1 or 0.0.0.0."
        ) from None


def url_of(listener: socket.socket, *, if_everywhere: str = "127.0.0.1") -> str:
    host, port = listener.getsockname()[:2]
    if ip_address(host).is_unspecified:
        host = if_everywhere
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
