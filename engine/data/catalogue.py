"""Public data sets that can be downloaded, or imported from the user's own copy.

To add a set, add an entry here and list its files in `checksums/<name>.tsv`: path, bytes, SHA-256.
"""

import hashlib
import posixpath
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from typing import NamedTuple
from urllib.parse import quote

from engine.errors import InputError
from engine.folders import data_folder
from engine.formats.containers.collection import Sources, list_files
from engine.progress import ForEveryone, tracked
from engine.wording import listed

_CHECKSUMS = Path(__file__).parent / "checksums"
_GITHUB = "https://raw.githubusercontent.com"
_CONNECTIONS = 8
_TIMEOUT_SECONDS = 15
_installing: defaultdict[str, Lock] = defaultdict(Lock)


class ListedFile(NamedTuple):
    path: str
    size: int
    sha256: str


@dataclass(frozen=True)
class Download:
    name: str
    title: str
    content: str
    credit: str
    terms: str
    address: str  # of the folder that holds the files, pinned to a commit

    @cached_property
    def files(self) -> tuple[ListedFile, ...]:
        lines = (_CHECKSUMS / f"{self.name}.tsv").read_text(encoding="utf-8").splitlines()
        return tuple(
            ListedFile(path, int(size), sha) for path, size, sha in (line.split("\t") for line in lines)
        )

    @property
    def size(self) -> int:
        """In bytes."""
        return sum(file.size for file in self.files)


CATALOGUE = {
    download.name: download
    for download in (
        Download(
            name="yaleb",
            title="Extended Yale Face Database B",
            content="Aligned grey photographs of 38 people, each under 16 lights.",
            credit="Georghiades, Belhumeur and Kriegman 2001; Lee, Ho and Kriegman 2005.",
            terms="For research use. Downloaded from a mirror.",
            address=f"{_GITHUB}/Jiaza492/Face-Detection-based-on-PCA--Yale-Face-Lab-Demo-/"
            "cb47a16c55a76a1455b7fd309d69b33aeb1ac8ed/CroppedYale/",
        ),
        Download(
            name="london",
            title="Face Research Lab London Set",
            content="Frontal colour portraits of 102 people, each with 189 landmarks.",
            credit="DeBruine and Jones 2017.",
            terms="CC BY 4.0, with the sitters' consent.",
            address=f"{_GITHUB}/debruine/webmorphR.stim/"
            "fa8b78fda2d659bb74ce62fcd99c4407551d2a77/inst/neutral_front/",
        ),
        Download(
            name="imm_faces",
            title="IMM Face Database",
            content="Photographs of 30 people in six poses, lights and expressions, each with 58 landmarks.",
            credit="Nordstrøm, Larsen, Sierakowski and Stegmann 2004.",
            terms="For education and research. Downloaded from a mirror.",
            address=f"{_GITHUB}/Nortrom1213/CS-194-26-Proj3/7fd940ac34edd277f4502268b27d371c8827fb92/DB/",
        ),
        Download(
            name="ict_facekit",
            title="ICT-FaceKit head model",
            content="A 3D head model made from scans: 50 modes of identity and 21 expressions, without colour.",
            credit="USC Institute for Creative Technologies; Li et al. 2020.",
            terms="MIT licence.",
            address=f"{_GITHUB}/ICT-VGL/ICT-FaceKit/da5f95a607f5e6b37755b38d3385d7f2853732e5/",
        ),
        Download(
            name="sunnybrook",
            title="Sunnybrook cardiac cine",
            content="One short-axis MR study of a failing heart, 10 slices by 20 phases, with experts' contours.",
            credit="Sunnybrook Cardiac Data; Radau et al. 2009.",
            terms="CC0. Downloaded from a mirror.",
            address=f"{_GITHUB}/kwu93/image-segmentation/932d305f5a4ebdf7f2873cc6723a4e5e919efad7/final_data/",
        ),
        Download(
            name="bandai",
            title="Bandai Namco motion set",
            content="Motion capture of four actions, each acted in seven styles, twice.",
            credit="Bandai Namco Research; Kobayashi et al. 2023.",
            terms="CC BY-NC 4.0.",
            address=f"{_GITHUB}/BandaiNamcoResearchInc/Bandai-Namco-Research-Motiondataset/"
            "74ead3ba1ae4696404e6086233779f60de8bf9ef/dataset/Bandai-Namco-Research-Motiondataset-2/",
        ),
        Download(
            name="forms",
            title="Outlines of dolphins and other forms",
            content="Outlines of 32 dolphins, and of pigeons, bears and bananas, each kind with a template mesh.",
            credit="Cashman and Fitzgibbon 2013.",
            terms="Microsoft Public License. Downloaded from a mirror.",
            address=f"{_GITHUB}/jmmanley/forms/675d61485057a34c9518ac78da27ff42d78883dd/",
        ),
    )
}


def is_installed(name: str) -> bool:
    folder = data_folder() / name
    return folder.is_dir() and all((folder / file.path).is_file() for file in _entry(name).files)


def installed_folder(name: str) -> Path:
    if not is_installed(name):
        raise InputError(
            f'The {_entry(name).title} ("{name}") is not installed. Download it, or import your own copy, where '
            f'a page offers it; or call engine.data.catalogue.install("{name}").'
        )
    return data_folder() / name


def install(name: str) -> None:
    """Download the set unless it is there. Files verified by an earlier, unfinished attempt are reused."""
    download = _entry(name)
    store = data_folder() / ".unfinished" / name
    with _installing[name]:
        if not is_installed(name):
            with _explaining_failure(download):
                _fetch(download, store)
                _publish(download, lambda file: (store / file.path).read_bytes())
            shutil.rmtree(store, ignore_errors=True)


def install_from(name: str, sources: Sources) -> None:
    """Install the set from folders, zips or loose files that hold it, wherever in them its files lie."""
    download = _entry(name)
    found = defaultdict(list)
    for entry in list_files(sources):
        found[posixpath.basename(entry.name)].append(entry)
    if missing := [file.path for file in download.files if posixpath.basename(file.path) not in found]:
        raise InputError(
            f"This copy lacks {len(missing)} of the {len(download.files)} files of the {download.title}: "
            f"{listed(missing)}. Choose the whole set."
        )

    def verified(file: ListedFile) -> bytes:
        for entry in found[posixpath.basename(file.path)]:
            if entry.size == file.size and hashlib.sha256(data := entry.read()).hexdigest() == file.sha256:
                return data
        raise InputError(
            f"{file.path} differs from the published file. Use an unchanged copy, or open these as your own photos."
        )

    with _installing[name], _explaining_failure(download):
        _publish(download, verified)


def _entry(name: str) -> Download:
    if name not in CATALOGUE:
        raise InputError(f'There is no data set "{name}". Choose from {", ".join(CATALOGUE)}.')
    return CATALOGUE[name]


@contextmanager
def _explaining_failure(download: Download) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if not is_installed(download.name):  # otherwise another process has finished and tidied up
            raise InputError(
                f"The {download.title} cannot be saved: {error.strerror}. Make room in the data folder, or set "
                "MORPHOSCOPE_DATA to one that can be written."
            ) from error


def _fetch(download: Download, store: Path) -> None:
    import pooch
    import requests

    pooch.get_logger().setLevel("WARNING")
    registry = {file.path: f"sha256:{file.sha256}" for file in download.files}
    addresses = {path: download.address + quote(path) for path in registry}
    source = pooch.Pooch(store, download.address, registry, addresses, retry_if_failed=1)

    def fetch(path: str) -> None:
        (store / path).parent.mkdir(parents=True, exist_ok=True)
        try:
            source.fetch(path, downloader=pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS))
        except requests.HTTPError as error:
            status = error.response.status_code if error.response is not None else "an error"
            raise _failed(download, f"the server answered {status} for {path}") from error
        except requests.RequestException as error:
            raise _failed(download, "the server cannot be reached, or the connection broke") from error
        except ValueError as error:
            raise _failed(download, f"{path} does not match its checksum") from error

    # These threads only wait on the network, so they stay out of the engine's pool, which draws frames.
    pool = ThreadPoolExecutor(_CONNECTIONS)
    try:
        list(
            tracked(
                ForEveryone(f"Downloading the {download.title}"), pool.map(fetch, registry), len(registry)
            )
        )
    finally:
        pool.shutdown(cancel_futures=True)


def _failed(download: Download, cause: str) -> InputError:
    return InputError(
        f"The {download.title} could not be downloaded: {cause}. Check the network and try again, which "
        "carries on where it stopped, or import your own copy."
    )


def _publish(download: Download, read: Callable[[ListedFile], bytes]) -> None:
    """The set's folder appears whole or not at all. A folder that is there already is completed."""
    folder = data_folder() / download.name
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder.parent, prefix=".partial-") as scratch:
        whole = Path(scratch, download.name)
        for file in tracked(
            ForEveryone(f"Installing the {download.title}"), download.files, len(download.files)
        ):
            (whole / file.path).parent.mkdir(parents=True, exist_ok=True)
            (whole / file.path).write_bytes(read(file))
        if not folder.exists():
            whole.rename(folder)
            return
        for file in download.files:
            (folder / file.path).parent.mkdir(parents=True, exist_ok=True)
            (whole / file.path).replace(folder / file.path)
