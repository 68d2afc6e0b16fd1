"""The material on a shape, with a wipe between two ways of drawing it."""

from dataclasses import astuple, replace
from functools import lru_cache, partial
from math import prod
from typing import Any

import numpy as np

from engine.arrays import Array
from engine.image.crop import Crop
from engine.render.uv_mesh import UvMesh
from engine.shape.surfaces import SURFACES, plane, surface
from morphoscope.kinds.materials import UV_MESH
from morphoscope.scenes.tensortextures import lamp
from morphoscope.scenes.tensortextures.lobe import Lobe
from morphoscope.scenes.tensortextures.material import Material, megabytes
from morphoscope.scenes.tensortextures.rendering import Framing, Rendering
from morphoscope.scenes.tensortextures.wipe import SIDE, Wipe
from morphoscope.scripts import literal, saving_picture
from morphoscope.stage.panels import Dots, Picture
from morphoscope.stage.request import Gesture
from morphoscope.stage.settings import Settings
from morphoscope.stage.sight import PREFIX
from morphoscope.stage.stage import Stage
from morphoscope.widgets.disc import describe_direction, disc_direction
from morphoscope.widgets.orbit import Orbit
from morphoscope.workspace.intake import Own
from morphoscope.workspace.items import Item
from morphoscope.workspace.scopes import Scope, Subject
from morphoscope.workspace.sources import Source, SourceMenu

_KEY = "render"
_TOOLS = {"light": "Light", "turn": "Turn", "probe": "Pick a texel"}
_FILLING = {"plane": 1.45, "draped_sheet": 1.3, "torus": 1.08}  # zooms at which they fill the picture
_WHOLE, _WALL = 1.06, 2.6  # the plane's zooms: a capture just fits, and a tiled material covers a wide screen
_TILES = {"plane": 6, "sphere": 1}
_ANGLES = {"plane": (0, 0), "torus": (0, 30)}
_OLD_ZOOM, _OLD_ZOOMS = "zoom", (0.5, 4)  # links from before the stage zoomed have it
_WIDEST = 4  # times its height, of the picture that is made room for
_REACH, _SUN_REACH = 14, 45  # screen pixels
_SHAPE_CODE = 'from engine.shape.surfaces import surface\nmesh = surface("{}")'
_PLANE_CODE = "from engine.shape.surfaces import plane\nmesh = plane(model.shape[3] / model.shape[2])"
_SHAPES = {
    name: Source(
        label, partial(surface, name), code=_PLANE_CODE if name == "plane" else _SHAPE_CODE.format(name)
    )
    for name, label in SURFACES.items()
}


class ShapesTab:
    def __init__(self, settings: Settings, materials: SourceMenu[Any]) -> None:
        self._settings, self._orbit = settings, Orbit(settings)
        own = Own(UV_MESH, lambda item: item.value, _own_code, self._show_tab)
        owns = ("orbit", _OLD_ZOOM)
        self._menu = SourceMenu(settings, _SHAPES, "Your own mesh", own, key="shape", owns=owns)
        # The examples share their light and tiles, and each of the visitor's materials opens in its own way.
        Scope(settings.desk, "lighting", lambda: Subject(materials.ids), ("light", "wipe"))
        Scope(
            settings.desk,
            "framing",
            lambda: Subject(materials.ids) + self._menu.subject(),
            ("tiles", PREFIX + _KEY),
        )
        self._rendering, self._lobe = Rendering(), Lobe()
        self._plane, self._texel = lru_cache(1)(plane), lru_cache(1)(_texel)
        self._held = ""  # what the hand has taken hold of

    def face_the_plane(self) -> None:
        """Where a capture from one view belongs."""
        self._menu.switch_to("plane")
        self._put_back()

    def _put_back(self) -> None:
        self._settings.forget("orbit", _OLD_ZOOM)

    def _show_tab(self) -> None:
        self._settings["tab"] = "shapes"

    def _choose_mesh(self, stage: Stage, material: Material) -> UvMesh | None:
        if not self._settings.texts(self._menu.key):
            self._menu.switch_to("plane", carrying=True)
        credit = stage.credit
        mesh = self._menu.choose(stage, "Shape")
        stage.credit = credit  # the material's
        return self._plane(material.aspect) if self._menu.name == "plane" else mesh

    def draw(self, stage: Stage, material: Material) -> list[str]:
        """Gives Python for the picture, if there is one."""
        if (mesh := self._choose_mesh(stage, material)) is None:
            return []
        tool = stage.choice("tool", "", _TOOLS, buttons=True)
        light = disc_direction(
            stage.disc("light", "Light", material.first_light, np.empty((0, 2)), describe_direction)
        )
        ranks = material.choose_ranks(stage)
        with stage.placed("The wipe and tiles"):
            wipe, framing = Wipe.choose(stage, material, ranks), self._choose_framing(stage, material, mesh)
        crop = self._show(stage, framing, wipe, light, tool)
        if material.whole.is_large and not framing.relights(wipe):
            stage.note(
                "This is a smaller copy. One tile on the plane, without PCA or the photos, has every pixel."
            )
        stage.film("A light sweep", "sweep", "light", partial(lamp.sweep, light))
        stage.hint = (
            "drag the light low across the picture, and slide the divider. Only the TensorTexture's shadows move."
            if material.has_views
            else "drag the light low across the picture, and zoom in with the wheel. The divider waits at the left."
        )
        stage.lead("wipe", "shape")
        code = wipe.code(wipe.column(crop), is_relit=framing.relights(wipe))
        return [*self._view_code(framing, wipe, crop, light), *code, saving_picture("material.png")]

    def _view_code(self, framing: Framing, wipe: Wipe, crop: Crop, light: Array) -> list[str]:
        *edges, size = astuple(framing.in_square(crop))
        camera = f"""
            from engine.image.crop import Crop
            from engine.render.btf import orbit_camera, world_light
            crop = Crop({", ".join(f"{edge:.8g}" for edge in edges)}, size={size})
            camera = orbit_camera({framing.angles[0]:g}, {framing.angles[1]:g}, zoom={framing.zoom:.8g}).cropped(crop)
            light = world_light(camera, {literal(light.round(6))})
        """
        if framing.relights(wipe):
            return [camera, "from engine.render.relighting import CaptureView\nview = CaptureView(camera)"]
        view = (
            f"from engine.render.btf import BtfView\nview = BtfView(mesh, camera, repeats={framing.repeats})"
        )
        return [self._menu.code, camera, view]

    @property
    def _home(self) -> tuple[float, float]:
        return _ANGLES.get(self._menu.name, (10, 12))

    def _choose_framing(self, stage: Stage, material: Material, mesh: UvMesh) -> Framing:
        shape = self._menu.name
        repeats = stage.count("tiles", "Tiles", _TILES.get(shape, 2) if material.has_views else 1, 1, 8)
        aspect = material.aspect if shape == "plane" else 1
        width = min(aspect, _WIDEST)
        zoom = np.hypot(aspect, 1) / np.sqrt(2) * width / aspect
        if shape == "plane":
            zoom *= _WALL if material.has_views and repeats > 1 else _WHOLE
        if self._settings.texts(_OLD_ZOOM):
            zoom = self._settings.number(_OLD_ZOOM, 1, *_OLD_ZOOMS)
        margin = max(round((width - 1) * SIDE / 2), 0)
        angles = self._orbit.angles(self._home)
        return Framing(mesh, angles, float(zoom * _FILLING.get(shape, 1)), repeats, shape == "plane", margin)

    def _show(self, stage: Stage, framing: Framing, wipe: Wipe, light: Array, tool: str) -> Crop:
        sight = stage.sight(_KEY, framing.shape, fills=True)
        image, crop = self._rendering.picture(stage, framing, wipe, light, sight.crop)
        reach = SIDE - 1 + framing.margin
        x, y = self._settings.numbers("probe", (0.72 * SIDE, 0.6 * SIDE), -_WIDEST * SIDE, _WIDEST * reach)
        probe = np.array([(x + framing.margin, y)])
        dots = (
            lamp.sun(light, crop) if stage.presenting else [Dots(probe, "pale", 10), Dots(probe, "warm", 7)]
        )
        is_moved = framing.angles != self._home or self._settings.texts(_OLD_ZOOM) not in (
            {},
            {_OLD_ZOOM: "1"},
        )
        sun = lamp.place_of(light, crop) if stage.presenting else None
        main = Picture(
            key=_KEY,
            title="" if stage.presenting else SURFACES.get(self._menu.name, self._menu.own_label),
            image=image,
            sight=replace(sight, crop=crop),
            marks=[*wipe.marks(crop), *dots],
            on_gesture=partial(self._handle, tool, crop, wipe.x(crop), sun, framing.margin),
            on_reset=self._put_back if is_moved else None,
        )
        stage.show(main)
        if not stage.presenting:
            model = wipe.material.model
            texel = self._texel(framing, x + framing.margin, y, model.shape[2:4])
            _show_aside(stage, wipe.material, wipe.ranks, self._lobe.picture(model, wipe.ranks, texel))
        return crop

    def _handle(
        self, tool: str, crop: Crop, divider: float, sun: Array | None, margin: int, gesture: Gesture
    ) -> None:
        if gesture.phase == "down":
            self._held = "wipe" if abs(gesture.x - divider) < _REACH * gesture.pixel else ""
            if sun is not None and np.hypot(*(sun - (gesture.x, gesture.y))) < _SUN_REACH * gesture.pixel:
                self._held = "light"
        match self._held or tool:
            case "wipe":
                self._settings["wipe"] = Wipe.share_at(gesture.x, crop)
            case "turn":
                self._orbit.turn(gesture)
            case "light":
                self._settings["light"] = lamp.light_under(gesture, crop)
            case _:
                x, y = np.clip((gesture.x, gesture.y), crop.corner, crop.corner + crop.extent)
                self._settings["probe"] = round(x - margin, 2), round(y, 2)


def _texel(
    framing: Framing, x: float, y: float, shape: tuple[int, ...]
) -> tuple[tuple[int, int], Array] | None:
    return framing.view(Crop(x - 1.5, y - 1.5, x + 1.5, y + 1.5, (3, 3))).texel_at(1, 1, shape)


def _own_code(item: Item[UvMesh]) -> str:
    suffix = "glb" if item.name.lower().endswith(".glb") else "obj"
    return f'from engine.formats.meshes import read_uv_mesh\nmesh = read_uv_mesh("your-mesh.{suffix}")'


def _show_aside(stage: Stage, material: Material, ranks: tuple[int, int], lobe: Picture) -> None:
    model = material.whole.truncated(ranks)
    stage.show(lobe, share=2.2, aside=True)
    for chart in material.spectra(stage, ranks):
        stage.show(chart, aside=True)
    size = model.planes.size if model.is_large else 4 * model.storage
    share = size / prod(model.shape) if model.is_large else model.storage / prod(model.shape)
    stage.note(f"{megabytes(size // 4)}, {share:.0%} of the data. PSNR {model.psnr:.1f} dB.")
