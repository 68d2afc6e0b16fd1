"""The material on a shape, with a wipe between two ways of drawing it."""

from collections.abc import Callable
from functools import lru_cache, partial
from math import prod

import numpy as np

from engine.arrays import Array
from engine.formats.images import resize
from engine.formats.movies import encode_mp4
from engine.progress import tracked
from engine.render.btf import BtfView, orbit_camera, world_light
from engine.render.uv_mesh import UvMesh
from engine.shape.surfaces import SURFACES, plane, surface
from morphoscope.kinds.materials import UV_MESH
from morphoscope.scenes.tensortextures.lobe import Lobe
from morphoscope.scenes.tensortextures.material import START_LIGHT, Material, megabytes
from morphoscope.scripts import literal, saving_picture
from morphoscope.stage.panels import Dots, Label, Lines, Mark, Picture
from morphoscope.stage.request import Gesture
from morphoscope.stage.settings import Settings
from morphoscope.stage.stage import Stage
from morphoscope.widgets.disc import describe_direction, disc_direction, disc_point
from morphoscope.widgets.orbit import ZOOMS, Orbit
from morphoscope.workspace.intake import Own
from morphoscope.workspace.items import Item
from morphoscope.workspace.sources import Source, SourceMenu

_SIDE = 512
_TOOLS = {"light": "Light", "turn": "Turn", "probe": "Pick a texel"}
_METHODS = {
    "btf": "TensorTexture",
    "flat": "Texture mapping",
    "pca": "PCA, equal storage",
    "samples": "Uncompressed",
}
_CALLS = {
    "btf": "render(model, light, ranks=reduced.ranks)",
    "flat": "render_flat(model.flat_texture, light)",
    "pca": "render_pca(pca, pca.terms_for(reduced.storage), light)",
    "samples": "render_samples(samples, light)",
}
_FILLING = {"plane": 1.45, "draped_sheet": 1.3, "torus": 1.08}  # zooms at which they fill the picture
_SWEEP_FRAMES, _SWEEP_RATE = 90, 30
_REACH = 12  # screen pixels
_SHAPE_CODE = 'from engine.shape.surfaces import surface\nmesh = surface("{}")'
_PLANE_CODE = "from engine.shape.surfaces import plane\nmesh = plane(model.shape[3] / model.shape[2])"
_SHAPES = {
    name: Source(
        label, partial(surface, name), code=_PLANE_CODE if name == "plane" else _SHAPE_CODE.format(name)
    )
    for name, label in SURFACES.items()
}


class Shapes:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._orbit = settings, Orbit(settings)
        own = Own(UV_MESH, lambda item: item.value, _own_code, self._show_tab)
        self._menu = SourceMenu(settings, _SHAPES, "Your own mesh", own, key="shape", owns=("orbit", "zoom"))
        self._view = lru_cache(2)(_view)
        self._at_rest: object = None  # what the last full-size picture was made from, the light apart
        self._lobe = Lobe()
        self._plane = lru_cache(1)(plane)
        self._wiping = False

    def face_the_plane(self) -> None:
        """Where a capture from one view belongs."""
        self._menu.switch_to("plane")
        self._orbit.reset()
        self._settings.forget("tiles")

    def _show_tab(self) -> None:
        self._settings["tab"] = "shapes"

    def _choose_mesh(self, stage: Stage, material: Material) -> UvMesh | None:
        if not self._settings.texts(self._menu.key):
            self._menu.switch_to("torus" if material.has_views else "plane", carrying=True)
        credit = stage.credit
        mesh = self._menu.choose(stage, "Shape")
        stage.credit = credit  # the material's
        height, width = material.model.shape[2:4]
        return self._plane(width / height) if self._menu.name == "plane" else mesh

    def draw(self, stage: Stage, material: Material) -> list[str]:
        """Gives Python for the picture, if there is one."""
        if (mesh := self._choose_mesh(stage, material)) is None:
            return []
        model, many, shape = material.model, material.has_views, self._menu.name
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
        angles = self._orbit.angles((0, 0) if shape == "plane" else (10, 12))
        framing = (mesh, angles, zoom * _FILLING.get(shape, 1), repeats)
        # A new light is cheap, but a new camera or rank means going through every term of every pixel again.
        rough = stage.moving and not stage.recording and self._at_rest != (framing, ranks)
        if not rough:
            self._at_rest = (framing, ranks)
        shrink = 2 if rough else 1
        view = self._view(*framing, _SIDE // shrink)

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
            parts = zip(
                sides, (slice(0, wipe // shrink), slice(wipe // shrink, _SIDE // shrink)), strict=True
            )
            drawn = np.hstack(
                [render(method, light, part) for method, part in parts if part.stop > part.start]
            )
            return resize(drawn, (_SIDE, _SIDE))

        probe = self._settings.numbers("probe", (0.72 * _SIDE, 0.6 * _SIDE), 0, _SIDE - 1)
        marks = _wipe_marks(wipe, [methods[side] for side in sides])
        if not stage.presenting:
            marks += [Dots(np.array([probe]), "pale", 10), Dots(np.array([probe]), "warm", 7)]
        main = Picture(
            key="render",
            title=SURFACES.get(shape, self._menu.own_label),
            image=picture(disc_direction(point)),
            marks=marks,
            on_gesture=partial(self._handle, tool, wipe),
            on_zoom=self._orbit.magnify,
        )
        stage.show(main)
        if not stage.presenting:
            texel = view.texel_at(probe[0] / shrink, probe[1] / shrink, model.shape[2:4])
            _show_aside(stage, material, ranks, self._lobe.picture(model, ranks, texel))
        stage.export(
            "A light sweep (MP4)", "tensortextures-sweep.mp4", partial(_sweep, picture), holds_work=False
        )
        stage.hint = "drag the light low across the picture, and slide the divider. Only the TensorTexture's shadows move."
        stage.lead("wipe", "shape")
        seen = f"""
            from engine.render.btf import BtfView, orbit_camera, world_light
            camera = orbit_camera({angles[0]:g}, {angles[1]:g}, zoom={framing[2]:g})
            view = BtfView(mesh, camera, repeats={repeats})
            light = world_light(camera, {literal(disc_direction(point).round(6))})
            reduced = model.truncated({ranks})  # the view rank and the illumination rank
        """
        wiped = f"""
            left = view.{_CALLS[sides[0]]}
            right = view.{_CALLS[sides[1]]}
            result = np.hstack([left[:, :{wipe}], right[:, {wipe}:]])
        """
        baseline = material.pca_code if "pca" in sides else ""
        return [baseline, self._menu.code, seen, wiped, saving_picture("material.png")]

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


def _own_code(item: Item[UvMesh]) -> str:
    suffix = "glb" if item.name.lower().endswith(".glb") else "obj"
    return f'from engine.formats.meshes import read_uv_mesh\nmesh = read_uv_mesh("your-mesh.{suffix}")'


def _show_aside(stage: Stage, material: Material, ranks: tuple[int, int], lobe: Picture) -> None:
    model = material.model.truncated(ranks)
    stage.show(lobe, share=2.2, aside=True)
    for chart in material.spectra(stage, ranks):
        stage.show(chart, aside=True)
    stage.note(
        f"{megabytes(model.storage)}, {model.storage / prod(model.shape):.0%} of the data. PSNR {model.psnr:.1f} dB."
    )


def _view(mesh: UvMesh, angles: tuple[float, float], zoom: float, repeats: int, side: int) -> BtfView:
    return BtfView(mesh, orbit_camera(*angles, zoom, side), repeats)


def _wipe_marks(wipe: int, names: list[str]) -> list[Mark]:
    x = wipe - 0.5
    labels = zip((x / 2, (x + _SIDE) / 2), names, (wipe, _SIDE - wipe), strict=True)
    return [
        Lines(np.array([(x, 0), (x, _SIDE)]), "pale", 1.5),
        Dots(np.array([(x, _SIDE - 30)]), "pale", 16),
        *(Label(middle, _SIDE - 4, name, "pale") for middle, name, room in labels if room > 150),
    ]


def _sweep(picture: Callable[[Array], Array]) -> bytes:
    turns = np.linspace(0, 2 * np.pi, _SWEEP_FRAMES, endpoint=False)
    frames = (picture(disc_direction(0.8 * np.array([np.cos(turn), np.sin(turn)]))) for turn in turns)
    return encode_mp4(tracked("Sweeping the light", frames, _SWEEP_FRAMES), _SWEEP_RATE)
