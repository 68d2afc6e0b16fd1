"""The public data sets, and which of them are installed. `engine.data.catalogue` installs them.

To add a set, add an entry here and list its files in `checksums/<name>.tsv`: path, bytes, SHA-256.
"""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from engine.errors import InputError
from engine.folders import data_folder

_CHECKSUMS = Path(__file__).parent / "checksums"
_GITHUB = "https://raw.githubusercontent.com"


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
    may_be_passed_on: bool = False  # by its terms, with its credit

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
            may_be_passed_on=True,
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
            may_be_passed_on=True,
            address=f"{_GITHUB}/ICT-VGL/ICT-FaceKit/da5f95a607f5e6b37755b38d3385d7f2853732e5/",
        ),
        Download(
            name="sunnybrook",
            title="Sunnybrook cardiac cine",
            content="One short-axis MR study of a failing heart, 10 slices by 20 phases, with experts' contours.",
            credit="Sunnybrook Cardiac Data; Radau et al. 2009.",
            terms="CC0. Downloaded from a mirror.",
            may_be_passed_on=True,
            address=f"{_GITHUB}/kwu93/image-segmentation/932d305f5a4ebdf7f2873cc6723a4e5e919efad7/final_data/",
        ),
        Download(
            name="bandai",
            title="Bandai Namco motion set",
            content="Motion capture of four actions, each acted in seven styles, twice.",
            credit="Bandai Namco Research; Kobayashi et al. 2023.",
            terms="CC BY-NC 4.0.",
            may_be_passed_on=True,
            address=f"{_GITHUB}/BandaiNamcoResearchInc/Bandai-Namco-Research-Motiondataset/"
            "74ead3ba1ae4696404e6086233779f60de8bf9ef/dataset/Bandai-Namco-Research-Motiondataset-2/",
        ),
        Download(
            name="forms",
            title="Outlines of dolphins and other forms",
            content="Outlines of 32 dolphins, and of pigeons, bears and bananas, each kind with a template mesh.",
            credit="Cashman and Fitzgibbon 2013.",
            terms="Microsoft Public License. Downloaded from a mirror.",
            may_be_passed_on=True,
            address=f"{_GITHUB}/jmmanley/forms/675d61485057a34c9518ac78da27ff42d78883dd/",
        ),
    )
}


def is_installed(name: str) -> bool:
    folder = data_folder() / name
    return folder.is_dir() and all((folder / file.path).is_file() for file in download_named(name).files)


def installed_folder(name: str) -> Path:
    if not is_installed(name):
        raise InputError(
            f'The {download_named(name).title} ("{name}") is not installed. Download it, or import your own copy, where '
            f'a page offers it; or call engine.data.catalogue.install("{name}").'
        )
    return data_folder() / name


def download_named(name: str) -> Download:
    if name not in CATALOGUE:
        raise InputError(f'There is no data set "{name}". Choose from {", ".join(CATALOGUE)}.')
    return CATALOGUE[name]
