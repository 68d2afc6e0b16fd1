"""Our own drawings, after the comparisons in D'Arcy Thompson's On Growth and Form (1917), chapter 17."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageChops, ImageDraw

from engine.arrays import Array
from engine.caching.arrays import cached_arrays

_SIDE, _FINENESS = 512, 3  # drawn larger and reduced, which smooths the edges
_PAPER, _INK = "#f7f2e6", "#2b2f3a"


class FormPair(NamedTuple):
    picture: Array  # (512, 512, 3) uint8, of the first form
    landmarks: Array  # (n, 2) on the picture
    target: Array  # (n, 2) the same landmarks on the second form


class _Sheet:
    """A stroke is text: x,y pairs joined by a smooth curve, with a bar wherever there is a corner."""

    def __init__(self) -> None:
        self.image = Image.new("RGB", (_SIDE * _FINENESS,) * 2, _PAPER)
        self.pen = ImageDraw.Draw(self.image)

    def line(self, stroke: str, width: float = 1.6, colour: str = _INK) -> None:
        self.pen.line(_curve(stroke), colour, round(width * _FINENESS), joint="curve")

    def shape(self, stroke: str, colour: str, width: float = 2.2) -> None:
        self.pen.polygon(_curve(stroke), colour)
        self.line(stroke, width)

    def patch(self, stroke: str, colour: str, within: str) -> None:
        masks = [Image.new("1", self.image.size) for _ in range(2)]
        for mask, outline in zip(masks, (stroke, within), strict=True):
            ImageDraw.Draw(mask).polygon(_curve(outline), 1)
        self.image.paste(colour, mask=ImageChops.logical_and(*masks))

    def disc(self, x: float, y: float, radius: float, colour: str) -> None:
        self.pen.ellipse(
            [_FINENESS * value for value in (x - radius, y - radius, x + radius, y + radius)], colour
        )

    def fin(self, root: str, edge: str, rays: int) -> None:
        inner, outer = _curve(root), _curve(edge)
        self.pen.polygon(inner + outer[::-1], "#eab559")
        for share in np.linspace(0, 1, rays):
            ends = [side[round(share * (len(side) - 1))] for side in (inner, outer)]
            self.pen.line(ends, "#9a6424", _FINENESS)
        self.pen.line([inner[0], *outer, inner[-1]], _INK, 2 * _FINENESS, joint="curve")

    def pair(self, moves: str) -> FormPair:
        points = np.array([[_points(end)[0] for end in move.split(">")] for move in moves.split()])
        return FormPair(np.asarray(self.image.reduce(_FINENESS)), points[:, 0], points[:, 1])


def _points(text: str) -> Array:
    return np.array([pair.split(",") for pair in text.split()], float)


def _curve(stroke: str) -> list[tuple[float, float]]:
    """Each piece after a bar starts where the last ended."""
    from scipy.interpolate import CubicSpline  # slow to import, and the drawings are cached

    curve: list[Array] = []
    for piece in stroke.split("|"):
        knots = np.vstack([*curve[-1:], _points(piece)])
        times = np.cumsum([0, *np.linalg.norm(np.diff(knots, axis=0), axis=1) ** 0.5])
        periodic = (knots[0] == knots[-1]).all()
        spline = CubicSpline(times, knots, bc_type="periodic" if periodic else "natural")
        curve += list(spline(np.linspace(0, times[-1], 12 * len(knots))))
    return [(_FINENESS * x, _FINENESS * y) for x, y in curve]


@cache
def thompson_forms() -> dict[str, FormPair]:
    """By title: a drawing, its landmarks, and where those lie in a related form."""
    return {"Fish": _kept("fish", _fish), "Skull": _kept("skull", _skull)}


def _kept(name: str, draw: Callable[[], FormPair]) -> FormPair:
    return FormPair(**cached_arrays(f"thompson-{name}", lambda: draw()._asdict()))


def _fish() -> FormPair:
    sheet = _Sheet()
    sheet.fin("170,200 250,196 345,228", "188,160 235,146 290,163 335,182 362,206", 17)
    sheet.fin("280,305 348,283", "300,346 335,334 364,306", 8)
    sheet.fin("175,308 205,312", "196,356 216,346 228,330", 5)
    sheet.fin("392,240 396,256 392,272", "466,192 456,226 440,256 456,286 466,320", 15)
    body = (
        "48,258 78,224 135,196 210,186 290,203 355,231 400,238 "
        "| 404,256 400,274 | 355,281 290,308 210,322 135,313 80,289 48,258"
    )
    sheet.shape(body, "#7fb5b5")
    sheet.patch("40,262 130,280 230,286 330,272 410,260 | 410,340 | 40,340", "#dfe9d8", body)
    for x, depth in ((182, 292), (228, 296), (274, 288), (318, 278), (360, 268)):
        sheet.patch(f"{x - 14},170 {x - 6},235 {x - 4},{depth} | {x + 11},235 {x + 12},170", "#2f6673", body)
    sheet.line(body, 2.4)
    sheet.line("136,212 152,250 144,284 124,304")
    sheet.line("120,236 127,262 114,288", 1.1)
    sheet.line("49,259 68,266 86,264", 2)
    sheet.fin("158,262 156,280", "212,258 216,278 200,298", 7)
    for x, y, radius, colour in (
        (97, 240, 13, _INK),
        (97, 240, 11, "#f4d98a"),
        (97, 240, 7, _INK),
        (94, 237, 2.2, "white"),
    ):
        sheet.disc(x, y, radius, colour)
    return sheet.pair(
        "48,258>84,262 97,240>126,226 135,196>156,152 235,146>262,66 362,206>372,160 400,238>386,232 "
        "466,192>440,180 466,320>440,332 400,274>386,280 364,306>372,352 300,346>322,428 196,356>210,426 "
        "135,313>156,360"
    )


def _skull() -> FormPair:
    sheet = _Sheet()
    bone, shade, hollow = "#e8d7ae", "#d3bb8a", "#5b4a3c"
    jaw = (
        "150,364 200,360 236,346 | 240,318 246,296 | 264,310 282,292 | 294,296 292,330 284,374 "
        "| 240,398 180,422 152,420 145,404 151,384 150,364"
    )
    sheet.shape(jaw, shade)
    cranium = (
        "144,232 137,214 146,168 186,116 262,92 346,104 408,154 424,222 398,282 342,304 | 326,322 312,300 "
        "| 280,288 236,300 | 228,332 | 186,338 143,338 | 146,320 138,306 | 150,294 146,278 126,268 | 138,250 144,232"
    )
    sheet.shape(cranium, bone, 2.6)
    sheet.patch("206,236 216,190 270,166 330,186 344,236 300,268 232,268 206,236", shade, cranium)
    sheet.shape("156,234 176,220 197,234 196,262 174,272 158,258 156,234", hollow)
    sheet.shape("127,269 146,276 157,296 140,306 | 141,288 127,269", hollow, 1.4)
    sheet.shape("204,262 240,270 298,266 | 296,280 | 250,286 210,302 186,296", bone, 1.6)
    sheet.disc(307, 283, 7, hollow)
    sheet.line("256,93 250,118 254,134 242,160 238,190 226,214", 1.1)
    sheet.line("421,204 402,218 394,238 372,252 356,284", 1.1)
    sheet.line("238,228 268,204 312,208 340,240 372,252", 1.1)
    for tooth in range(8):
        x, y = 144 + 10.4 * tooth, 351 - 0.1 * tooth**2
        for left, root in ((x, y - 15), (x + 3, y + 15)):
            sheet.shape(
                f"{left},{y} {left + 2},{root} {left + 8},{root} {left + 10},{y} | {left},{y}", "#fffdf5", 1.1
            )
    sheet.disc(190, 394, 3, hollow)
    return sheet.pair(
        "137,214>160,196 186,116>226,156 262,92>300,138 408,154>416,184 424,222>430,234 342,304>366,294 "
        "307,283>332,276 176,246>194,226 126,268>122,260 144,351>88,346 152,420>114,412 284,374>304,386 228,340>212,336"
    )
