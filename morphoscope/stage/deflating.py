"""Bytes as link text: deflated, in URL-safe Base64."""

import base64
import zlib

MAX_TEXT = 40_000  # characters; servers refuse an address of over 64 kB


def deflated_text(data: bytes) -> str:
    return base64.urlsafe_b64encode(zlib.compress(data, 9)).decode().rstrip("=")


def inflated_bytes(text: str, most: int) -> bytes:
    """Raises ValueError for text that `deflated_text` did not make from at most `most` bytes."""
    inflater = zlib.decompressobj()
    try:
        data = inflater.decompress(base64.urlsafe_b64decode(text + "=="), most)
    except zlib.error as error:
        raise ValueError("not deflated") from error
    if not inflater.eof:
        raise ValueError("cut short, or too long")
    return data
