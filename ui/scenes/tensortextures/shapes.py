"""The material on a shape, with a wipe between two ways of drawing it."""

from collections.abc import Callable
from functools import lru_cache, partial
from math import prod

import numpy as np

from engine.arrays import Array
from engine.errors import InputError
from engine.formats.files import NamedFile
from engine.formats.meshes import read_uv_mesh
from engine.formats.movies import encode_mp4
from engine.progress import tracked
from engine.render.btf import BACKGROUND, BtfView, orbit_camera, world_light
from engine.shape.surfaces import SURFACES, UvMesh, plane, surface
from ui.disc import describe_direction, disc_direction, disc_point
from ui.orbit import ZOOMS, Orbit
from ui.scenes.tensortextures.material import START_LIGHT, Material, megabytes
from ui.stage.panels import Dots, Label, Lines, Mark, Picture
from ui.stage.request import Gesture
from ui.stage.settings import Settings
from ui.stage.stage import Stage

_SIDE = 512
_TOOLS = {"light": "Light", "turn": "Turn", "probe": "Pick a texel"}
_METHODS = {
    "btf": "TensorTexture",
    "flat": "Texture mapping",
    "pca": "PCA, equal storage",
    "samples": "Uncompressed",
}
_FILLING = {"plane": 1.45, "draped_sheet": 1.3, "torus": 1.08}  # zooms at which they fill the picture
_LOBE_SIDE = 72
_SWEEP_FRAMES, _SWEEP_RATE = 90, 30
_REACH = 12  # screen pixels


class Shapes:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._orbit = settings, Orbit(settings)
        self._own: UvMesh | None = None
        self._view = lru_cache(1)(_view)
        self._lobe = lru_cache(1)(_lobe)
        self._plane = lru_cache(1)(plane)
        self._wiping = False

    def receive(self, file: NamedFile) -> None:
        self._own = read_uv_mesh(file)
        self._settings["shape"], self._settings["tab"] = "own", "shapes"

    def draw(self, stage: Stage, material: Material) -> None:
        model, many = material.model, material.has_views
        shapes = {**SURFACES, "own": "Your own mesh"}
        shape = stage.choice(
            "shape", "Shape", shapes, "torus" if many else "plane", on_change=self._orbit.reset
        )
        tool = stage.choice("tool", "", _TOOLS, buttons=True)
        point = stage.disc("light", "Light", START_LIGHT, np.empty((0, 2)), describe_direction)
        ranks = material.choose_ranks(stage)
        methods = {key: name for key, name in _METHODS.items() if key != "samples" or material.samples}
        with stage.placed("The wipe, zoom and tiles"):
            sides = [
                stage.choice("left", "Left", methods, "flat"),
                stage.choice("right", "Right", methods, "btf"),
            ]
            wipe = round(_SIDE * stage.slider("wipe", "Wipe", 0.45, 0, 1, text="{:.0%}".format))
            zoom = stage.slider(self._orbit.zoom_key, "Zoom", 1, *ZOOMS, text="× {:.2f}".format)
            repeats = stage.count("tiles", "Tiles", 1 + (many and shape != "sphere"), 1, 8)
        if shape == "own":
            stage.upload_button("mesh", "Upload a mesh…")
        angles = self._orbit.angles((0, 0) if shape == "plane" else (10, 12))
        view = self._view(self._mesh(shape, material), angles, zoom * _FILLING.get(shape, 1), repeats)

        def render(method: str, light: Array, columns: slice) -> Array:
            light = world_light(view.camera, light)
            if method == "flat":
                return view.render_flat(model.flat_texture, light, columns)
            if method == "pca":
                pca = material.pca()
                return view.render_pca(pca, pca.terms_for(model.truncated(ranks).storage), light, columns)
            if method == "samples" and material.samples:
                return view.render_samples(material.samples, light, columns)
            return view.render(model, light, columns, ranks)

        def picture(light: Array) -> Array:
            parts = zip(sides, (slice(0, wipe), slice(wipe, _SIDE)), strict=True)
            return np.hstack(
                [render(method, light, part) for method, part in parts if part.stop > part.start]
            )

        probe = self._settings.numbers("probe", (0.72 * _SIDE, 0.6 * _SIDE), 0, _SIDE - 1)
        marks = [
            *_wipe_marks(wipe, [methods[side] for side in sides]),
            Dots(np.array([probe]), "pale", 10),
            Dots(np.array([probe]), "warm", 7),
        ]
        main = Picture(
            key="render",
            title=shapes[shape],
            image=picture(disc_direction(point)),
            marks=marks,
            on_gesture=partial(self._handle, tool, wipe),
            on_zoom=self._orbit.magnify,
        )
        stage.show(main)
        self._show_aside(stage, material, ranks, view.texel_at(probe[0], probe[1], model.shape[2:4]))
        stage.export("A light sweep (MP4)", "tensortextures-sweep.mp4", partial(_sweep, picture))
        stage.hint = (
            "drag the light low across the picture, and slide the divider. Only the BTF's shadows move."
        )

    def _mesh(self, shape: str, material: Material) -> UvMesh:
        if shape == "plane":
            return self._plane(material.model.shape[3] / material.model.shape[2])
        if shape != "own":
            return surface(shape)
        if self._own is None:
            raise InputError(
                "Upload an OBJ or GLB mesh that has texture coordinates. A link never carries it."
            )
        return self._own

    def _handle(self, tool: str, wipe: int, gesture: Gesture) -> None:
        if gesture.phase == "down":
            self._wiping = abs(gesture.x - wipe) < _REACH * gesture.pixel
        if self._wiping:
            self._settings["wipe"] = round(float(np.clip(gesture.x / _SIDE, 0, 1)), 3)
        elif tool == "turn":
            self._orbit.turn(gesture)
        elif tool == "light":
            self._settings["light"] = disc_point(gesture, (_SIDE, _SIDE)).round(3)
        else:
            self._settings["probe"] = np.clip(np.rint((gesture.x, gesture.y)), 0, _SIDE - 1)

    def _show_aside(
        self,
        stage: Stage,
        material: Material,
        ranks: tuple[int, int],
        texel: tuple[tuple[int, int], Array] | None,
    ) -> None:
        if texel:
            image, caption = (
                self._lobe(material, ranks, texel[0], tuple(texel[1])),
                "By light; the dot is the eye",
            )
            eye = Dots((texel[1][None, :2] * (1, -1) + 1) * _LOBE_SIDE / 2 - 0.5, "cool", 8)
        else:
            image, caption = (
                np.full((_LOBE_SIDE, _LOBE_SIDE), BACKGROUND, np.uint8),
                "Pick a texel on the shape",
            )
            eye = Dots(np.empty((0, 2)))
        stage.show(
            Picture(key="lobe", title="The red texel's lobe", image=image, caption=caption, marks=[eye]),
            share=2.2,
            aside=True,
        )
        for chart in material.spectra(stage, ranks):
            stage.show(chart, aside=True)
        model = material.model.truncated(ranks)
        stage.note(
            f"{megabytes(model.storage)}, {model.storage / prod(model.shape):.0%} of the data. PSNR {model.psnr:.1f} dB."
        )


def _view(mesh: UvMesh, angles: tuple[float, float], zoom: float, repeats: int) -> BtfView:
    return BtfView(mesh, orbit_camera(*angles, zoom, _SIDE), repeats)


def _wipe_marks(wipe: int, names: list[str]) -> list[Mark]:
    x = wipe - 0.5
    labels = zip((x / 2, (x + _SIDE) / 2), names, (wipe, _SIDE - wipe), strict=True)
    return [
        Lines(np.array([(x, 0), (x, _SIDE)]), "pale", 1.5),
        Dots(np.array([(x, _SIDE - 30)]), "pale", 16),
        *(Label(middle, _SIDE - 4, name, "pale") for middle, name, room in labels if room > 110),
    ]


def _lobe(
    material: Material, ranks: tuple[int, int], texel: tuple[int, int], view: tuple[float, ...]
) -> Array:
    """The hemisphere of lights, seen from above."""
    across = np.linspace(-1, 1, _LOBE_SIDE)
    x, y = np.meshgrid(across, -across)
    above = x**2 + y**2 < 1
    lights = np.column_stack([x[above], y[above], np.sqrt(1 - x[above] ** 2 - y[above] ** 2)])
    image = np.full((_LOBE_SIDE, _LOBE_SIDE, 3), BACKGROUND / 255, np.float32)
    image[above] = material.model.truncated(ranks).texel_lobe(texel[1], texel[0], view, lights)
    return image


def _sweep(picture: Callable[[Array], Array]) -> bytes:
    turns = np.linspace(0, 2 * np.pi, _SWEEP_FRAMES, endpoint=False)
    frames = (picture(disc_direction(0.8 * np.array([np.cos(turn), np.sin(turn)]))) for turn in turns)
    return encode_mp4(tracked("Sweeping the light", frames, _SWEEP_FRAMES), _SWEEP_RATE)
