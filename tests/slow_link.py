"""A relay on loopback that stands in for a distant, narrow link."""

import socket
import time
from contextlib import contextmanager, suppress
from queue import SimpleQueue
from threading import Lock, Thread
from urllib.parse import urlsplit

_PACKET = 1460  # bytes


class _Wire:
    """One direction, shared by all connections. Its queue has no end, so a sender that overfills it sees lag."""

    def __init__(self, seconds, bits):
        self.seconds, self.bits = seconds, bits
        self._free, self._booking = 0.0, Lock()

    def arrival(self, size, earliest):
        with self._booking:
            self._free = max(self._free, time.monotonic()) + 8 * size / self.bits
            return max(self._free, earliest) + self.seconds

    def carry(self, source, sink, earliest):
        packets = SimpleQueue()

        def read():
            with suppress(OSError):
                while data := source.recv(_PACKET):
                    packets.put((self.arrival(len(data), earliest), data))
            packets.put(None)

        Thread(target=read, daemon=True).start()
        with suppress(OSError):
            for due, data in iter(packets.get, None):
                time.sleep(max(due - time.monotonic(), 0))
                sink.sendall(data)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_WR)


@contextmanager
def slow_link(address, delay=0.15, bits=2e6):
    """Yields the address to use in place of `address`, a server on loopback.

    `delay` is the round trip in seconds, and `bits` the rate of each direction. A new connection costs one more round
    trip, as TCP's does. There is no loss and no slow start.
    """
    target, ends = urlsplit(address), []
    up, down = _Wire(delay / 2, bits), _Wire(delay / 2, bits)

    def relay(near):
        with suppress(OSError), near, socket.create_connection(("127.0.0.1", target.port)) as far:
            for end in near, far:
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                ends.append(end)
            answering = Thread(target=down.carry, args=(far, near, 0), daemon=True)
            answering.start()
            up.carry(near, far, time.monotonic() + delay)
            answering.join()

    def accept():
        with suppress(OSError):
            while True:
                Thread(target=relay, args=(door.accept()[0],), daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as door:
        Thread(target=accept, daemon=True).start()
        try:
            yield target._replace(netloc=f"127.0.0.1:{door.getsockname()[1]}").geturl()
        finally:
            for end in door, *ends:
                with suppress(OSError):
                    end.shutdown(socket.SHUT_RDWR)
