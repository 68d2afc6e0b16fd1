from dataclasses import replace

import numpy as np
import pytest

from engine.appearance.texture_pca import TexturePca
from engine.appearance.textures.tensortexture import TensorTexture
from engine.errors import InputError
from engine.geometry.triangles import normalised
from engine.records.texture_samples import TextureSamples
from engine.render.btf import BtfView, orbit_camera, world_light
from engine.render.camera import Camera, direction
from engine.render.raster import rasterise
from engine.render.studio import GROUND
from engine.render.uv_mesh import UvMesh
from engine.shape.surfaces import plane, surface

WHITE = np.ones((4, 4, 3), np.float32)
SIDE = np.sqrt(2)  # of the plane


def hemisphere(count):
    z, turn = 1 - np.arange(count) / count * 0.9, np.arange(count) * 2.39996
    return np.column_stack([np.sqrt(1 - z * z) * np.cos(turn), np.sqrt(1 - z * z) * np.sin(turn), z])


VIEWS, LIGHTS = hemisphere(37), hemisphere(31)


def planted(view, light):
    """Red follows the light alone and green the view alone; blue is a highlight."""
    view, light = np.broadcast_arrays(view, light)
    return np.stack(
        [0.9 * light[..., 2], 0.5 * view[..., 2], 0.6 * normalised(view + light)[..., 2] ** 6], -1
    )


@pytest.fixture(scope="module")
def samples():
    """Every texel leans its own way towards the view and, differently, towards the light."""
    leaning = np.random.default_rng(0).uniform(-0.1, 0.1, (2, 16, 16, 3, 3))
    by_view, by_light = (
        np.einsum("yxci,vi->vyxc", leaning[0], VIEWS),
        np.einsum("yxci,li->lyxc", leaning[1], LIGHTS),
    )
    return TextureSamples((255 * (0.5 + by_view[:, None] + by_light)).astype(np.uint8), VIEWS, LIGHTS)


@pytest.fixture(scope="module")
def texture(samples):
    return TensorTexture.fit(samples.images, VIEWS, LIGHTS, (20, 12))


def distant_view(mesh, azimuth=0, elevation=0, size=16):
    return BtfView(
        mesh, Camera.looking_at(np.zeros(3), 1000 * direction(azimuth, elevation), SIDE, (size, size))
    )


@pytest.mark.parametrize("ranks", [(20, 12), (2, 7), (3, 1)])
def test_a_plane_seen_head_on_is_the_models_image(texture, ranks):
    light = direction(40, -20)
    drawn = distant_view(plane()).render(texture, light, ranks=ranks)
    assert np.abs(drawn - 255 * texture.truncated(ranks).render((0, 0, 1), light)).max() < 1.5


def test_an_oblique_view_uses_its_own_view_vector(texture):
    camera = Camera.looking_at(np.zeros(3), 1000 * direction(60, 0), SIDE, (96, 96))
    squeezed = plane()
    stretched = replace(squeezed, vertices=squeezed.vertices * np.float32([2, 1, 1]))
    drawn = BtfView(stretched, replace(camera, centre=(48.0, 48.0))).render(texture, direction(0, 30))
    expected = 255 * texture.render(direction(60, 0), direction(0, 30))
    assert np.abs(drawn[3::6, 3::6] - expected).max() < 1.5


def test_pca_and_the_samples_draw_the_same_material(samples, texture):
    view, light = BtfView(surface("torus"), orbit_camera(20, 10, size=128)), direction(-20, 30)
    pca = TexturePca.fit(samples.images, VIEWS, LIGHTS, 20)
    expected = view.render(texture, light).astype(float)
    assert np.abs(view.render_samples(samples, light) - expected).max() <= 1
    assert np.abs(view.render_pca(pca, 20, light) - expected).mean() < 1
    few = distant_view(plane()).render_pca(pca, 3, light)
    assert np.abs(few - 255 * pca.render((0, 0, 1), light, 3)).max() < 2


def test_a_planted_material_on_the_sphere():
    images = np.broadcast_to(planted(VIEWS[:, None], LIGHTS)[:, :, None, None], (37, 31, 4, 4, 3))
    mesh, camera, light = surface("sphere"), orbit_camera(30, 25, size=96), direction(-15, 40)
    drawn = BtfView(mesh, camera).render(TensorTexture.fit(images, VIEWS, LIGHTS), light) / 255
    normals = rasterise(mesh.vertices, mesh.triangles, camera).interpolate(mesh.vertices)
    eye = normalised(camera.position - normals)
    facing, lit, half = (np.sum(normals * towards, -1) for towards in (eye, light, normalised(eye + light)))
    errors = np.abs(drawn - np.stack([0.9 * lit, 0.5 * facing, 0.6 * half**6], -1))[
        (facing > 0.35) & (lit > 0.35)
    ]
    assert len(errors) > 2000 and errors.mean() < 0.01 and errors.max() < 0.06


def test_mirrored_uvs_mirror_the_texture_and_its_light(texture):
    flat = plane()
    mirrored = UvMesh.build(flat.vertices, flat.triangles, flat.uv * (-1, 1))
    drawn = distant_view(mirrored).render(texture, direction(40, 10))
    assert np.abs(drawn[:, ::-1] - 255 * texture.render((0, 0, 1), direction(-40, 10))).max() < 1.5


def test_columns_are_cut_from_the_whole_picture(texture):
    views = [BtfView(surface("draped_sheet"), orbit_camera(10, 5, size=96), 2) for _ in range(2)]
    parts = [
        views[0].render(texture, (1, 1, 1), columns)
        for columns in (slice(40), slice(40, 40), slice(40, None))
    ]
    assert np.array_equal(np.hstack(parts), views[1].render(texture, (1, 1, 1)))


@pytest.mark.parametrize("side", [64, 50])
def test_fine_detail_averages_out_from_afar(side):
    checks = np.repeat(np.indices((side, side)).sum(0)[..., None] % 2, 3, -1).astype(np.float32)
    drawn = BtfView(plane(), orbit_camera(13, 7, size=64), 3).render_flat(checks, (0, 0, 1))
    assert np.abs(drawn[20:44, 20:44] - 127.5).max() < 3


def test_the_outline_is_antialiased_by_its_coverage():
    drawn = BtfView(plane(), orbit_camera(20, 20, size=64)).render_flat(WHITE, (0, 0, 1))[..., 0]
    fine = rasterise(plane().vertices, plane().triangles, orbit_camera(20, 20, size=64).magnified(8)).covered
    coverage = fine.reshape(64, 8, 64, 8).mean((1, 3))
    errors = np.abs((drawn - GROUND) / (255 - GROUND) - coverage)
    assert errors[(coverage > 0) & (coverage < 1)].mean() < 0.05


def test_shadows_fall_on_fine_and_coarse_meshes():
    for mesh, light in ((surface("torus"), (1, 0.05, 0.05)), (floor_with_roof(), (1, 0, 1))):
        cast, bare = (
            BtfView(replace(mesh, convex=convex), orbit_camera(0, 0, size=96)).render_flat(WHITE, light)[
                ..., 0
            ]
            for convex in (False, True)
        )
        darkened = bare.astype(int) - cast > 80
        assert darkened[:, :48].sum() > 100 and darkened[:, 52:].sum() < 10


def floor_with_roof():
    flat = plane()
    vertices = np.vstack([flat.vertices, flat.vertices * 0.3 + (0, 0, 0.4)])
    triangles = np.vstack([flat.triangles, flat.triangles + len(flat.uv)])
    return UvMesh.build(vertices, triangles, np.vstack([flat.uv, flat.uv]))


def test_picking_a_texel():
    texel, view = distant_view(plane()).texel_at(11, 3, (16, 16))
    assert texel == (3, 11) and view == pytest.approx((0, 0, 1), abs=0.01)
    ball = BtfView(surface("sphere"), orbit_camera(0, 0, size=32))
    assert ball.texel_at(0, 0, (16, 16)) is None and ball.texel_at(-9, 99, (16, 16)) is None


def test_a_screen_light_turns_with_the_camera():
    camera = orbit_camera(90, 0)
    assert world_light(camera, (1, 2, 3)) == pytest.approx((3, 2, -1))


def test_a_light_needs_a_direction():
    with pytest.raises(InputError, match="direction"):
        distant_view(plane()).render_flat(WHITE, (0, np.nan, 0))
