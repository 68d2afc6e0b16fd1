"""`morphoscope compress`: a material's files in, a saved TensorTexture out."""

from collections.abc import Sequence
from math import prod
from pathlib import Path
from tempfile import TemporaryDirectory

from engine.appearance.texture_streaming import read_texture
from engine.errors import InputError


def compress(source: str, target: str, ranks: Sequence[int] | None) -> str:
    """Write the model whole or not at all, and give a summary."""
    given, wanted = Path(source).expanduser(), Path(target).expanduser().resolve()
    try:
        _check_target(given, wanted)
        # Made first, so that a place that cannot be written is found before the work.
        with TemporaryDirectory(prefix=".morphoscope-", dir=wanted.parent) as folder:
            model, samples = read_texture(given, ranks)
            draft = Path(folder, wanted.name)
            model.save(draft)
            size = draft.stat().st_size
            draft.replace(wanted)
    except OSError as error:
        raise InputError(f"{target} cannot be written: {error.strerror}. Choose another place.") from error
    views, lights, height, width, _ = model.shape
    return "\n".join(
        [
            *(samples.notes if samples else ()),
            f"Samples: {views} x {lights} (view x light) of {width} x {height} pixels, {prod(model.shape) / 1e6:,.1f} MB",
            f"Ranks: {model.ranks[0]} x {model.ranks[1]}",
            f"PSNR: {model.psnr:.2f} dB",
            f"Wrote {target}, {size / 1e6:,.1f} MB",
        ]
    )


def _check_target(given: Path, wanted: Path) -> None:
    if not wanted.exists():
        return
    if not wanted.is_file():
        raise InputError(f"{wanted.name} is not a file. Give OUT a file's name, such as model.npz.")
    is_input = given.exists() and any(map(given.samefile, (wanted, *wanted.parents)))
    if is_input and (given.is_file() or wanted.suffix != ".npz"):
        raise InputError(f"Writing {wanted.name} would replace the input. Give OUT another name.")
