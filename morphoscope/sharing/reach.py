"""The address to hand to others, and who can reach it."""

from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import urlsplit

import ifaddr
import streamlit as st

from morphoscope.server.guard import is_loopback

_EVERY_INTERFACE = ("0.0.0.0", "::")
_VIRTUAL = ("docker", "br-", "veth", "virbr", "vmnet", "vbox", "bridge")
_THIS_MACHINE = "Only this computer can open this link. A scene file or a replay opens anywhere."
_NO_CODE = "There is no QR code, because a phone cannot reach this address."
_SERVING = (
    "To serve the room, export your work, stop Morphoscope, and start it again with “morphoscope --host 0.0.0.0”. "
    "Listeners must be on this computer's network.",
    "Anyone on that network can then use every page, the installed data sets and this computer's processor, and can "
    "upload and store files. There is no sign-in and no encryption. They are not shown your own files.",
    "Install data sets first: a server for others has no Download button, and limits each job's time.",
)


def reachable(address: str) -> tuple[str, str]:
    """`address` as others would have to write it, and a sentence on who they can be."""
    try:
        parts = urlsplit(address)
        host, port = parts.hostname or "localhost", f":{parts.port}" if parts.port else ""
    except ValueError:
        return "", _THIS_MACHINE
    if is_loopback(host):
        outer = _network_address() if st.get_option("server.address") in _EVERY_INTERFACE else None
        if outer is None:
            return address, _THIS_MACHINE
        host, address = outer, parts._replace(netloc=outer + port).geturl()
    number = _as_number(host)
    if (number and not number.is_global) or host.endswith(".local") or (not number and "." not in host):
        return address, f"Anyone on the same network as {host} can open this link. No sign-in is asked for."
    return address, f"Anyone who can reach {host} can open this link. Morphoscope asks for no sign-in."


def is_local(address: str) -> bool:
    """Whether an address that `reachable` gave opens only on this computer."""
    return is_loopback(urlsplit(address).hostname or "localhost")


def serving_the_room() -> tuple[str, ...]:
    """Paragraphs in place of a QR code for a local address."""
    if st.get_option("server.allowedHosts"):
        return _NO_CODE, "Open this page by the server's public name, and press Share there."
    if st.get_option("server.address") in _EVERY_INTERFACE:
        return _NO_CODE, "This computer is on no network. Join the room's, and press Share again."
    return _NO_CODE, *_SERVING


def _as_number(host: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(host)
    except ValueError:
        return None


def _network_address() -> str | None:
    """From the list of interfaces, so nothing is sent anywhere."""
    for adapter in sorted(ifaddr.get_adapters(), key=lambda adapter: adapter.nice_name.startswith(_VIRTUAL)):
        for given in adapter.ips:
            number = _as_number(given.ip) if isinstance(given.ip, str) else None
            if number and not (number.is_loopback or number.is_link_local):
                return str(number)
    return None
