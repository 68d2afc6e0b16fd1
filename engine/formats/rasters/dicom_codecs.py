"""A pydicom decoding plugin for the kinds of JPEG that Pillow lacks, by way of imagecodecs.

Of pydicom's own plugins for them, one is under the GPL and GDCM aborts the process on a damaged file.
"""

from contextlib import suppress

import imagecodecs
import numpy as np
from pydicom import uid
from pydicom.pixels import get_decoder
from pydicom.pixels.decoders.base import DecodeRunner

_PLUGIN = "morphoscope"
_JPEG = (uid.JPEGExtended12Bit, uid.JPEGLossless, uid.JPEGLosslessSV1)
_JPEG_LS = (uid.JPEGLSLossless, uid.JPEGLSNearLossless)
_HIGH_THROUGHPUT = (uid.HTJ2KLossless, uid.HTJ2KLosslessRPCL, uid.HTJ2K)


def is_available(syntax: str) -> bool:
    """pydicom asks this of a plugin's module."""
    return syntax in _JPEG + _JPEG_LS + _HIGH_THROUGHPUT


def plugin_for(syntax: uid.UID) -> str:
    """The `decoding_plugin` for a transfer syntax; empty where pydicom needs no help."""
    if not is_available(syntax):
        return ""
    with suppress(ValueError):  # added already
        get_decoder(syntax).add_plugin(_PLUGIN, (__name__, decode_frame.__name__))
    return _PLUGIN


def decode_frame(data: bytes, runner: DecodeRunner) -> bytearray:
    """The samples of one frame, interleaved and as wide as the header allocates."""
    colour = runner.samples_per_pixel > 1
    if runner.transfer_syntax in _JPEG:
        space = "RGB" if colour else None  # the same on both sides, since pydicom converts YBR itself
        pixels = imagecodecs.jpeg8_decode(data, colorspace=space, outcolorspace=space)
    elif runner.transfer_syntax in _JPEG_LS:
        pixels = imagecodecs.jpegls_decode(data)
    else:
        pixels = imagecodecs.jpeg2k_decode(data)
    if colour:
        runner.set_option("planar_configuration", 0)
    return bytearray(np.ascontiguousarray(pixels, f"<u{runner.bits_allocated // 8}").tobytes())
