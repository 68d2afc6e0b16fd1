"""Analysis by synthesis beside landmarks alone: rendered faces, a scan, and recognition."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import trimesh
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation
from skimage.data import astronaut

from benchmarks.timing import best_time, print_table
from engine.arrays import Array
from engine.data.catalogue import installed_folder
from engine.folders import data_folder
from engine.formats.images import read_image
from engine.formats.tabular.landmarks import read_landmarks
from engine.pixels import to_bytes, to_grey
from engine.render.camera import Camera, direction
from engine.render.mesh import Mesh
from engine.render.shading import MeshView, to_display
from engine.shape.morphable.building.ict import ict_model
from engine.shape.morphable.finding import find_landmarks
from engine.shape.morphable.fit import fit_face
from engine.shape.morphable.landmark_fit import fit_landmarks
from engine.shape.morphable.landmark_term import projected_landmarks
from engine.shape.morphable.model import Face, FaceModel
from engine.shape.morphable.pose import HEAD_CENTRE
from engine.shape.morphable.recognition import likeness
from engine.shape.morphable.rendering import TO_PICTURE, render_over
from engine.shape.morphable.scene import Shot
from engine.shape.morphable.scheme_maps import to_ibug68

SEEDS, PEOPLE = range(1000, 1024), range(1, 16)  # the settings were chosen on others, and with james in view


def rendered_case(model: FaceModel, seed: int) -> tuple[Array, Array, Array]:
    """A 250-pixel photo, its landmarks with 3 pixels of noise, and the true vertices.

    The colours leave the model's span: smooth blotches and fine mottle multiply a random face's.
    """
    random = np.random.default_rng(seed)
    identity, colour = (
        random.normal(size=len(modes)) for modes in (model.identity_modes, model.colour_modes)
    )
    face = Face(identity, model.average.expression, colour)
    vertices = model.vertices(face)
    waves = np.sin(model.mean @ random.normal(0, 0.5, (3, 12)) + random.uniform(0, 7, 12))
    blotches = waves @ (random.normal(0, 0.025, (12, 1)) + random.normal(0, 0.01, (12, 3)))
    colours = model.colours(face) * np.exp(blotches + random.normal(0, 0.03, (len(vertices), 1)))
    offset = random.uniform(60, 120) * direction(random.uniform(-30, 30), random.uniform(-10, 10))
    camera = Camera.looking_at(HEAD_CENTRE, offset, 28, (250, 250))
    light = (direction(random.uniform(-50, 50), random.uniform(-10, 45)) * TO_PICTURE) @ camera.axes
    view = MeshView(
        Mesh(vertices, model.triangles, colours, random.uniform(0.02, 0.1), translucency=0.5), camera
    )
    radiance = view.ambient(random.uniform(0.2, 0.5), random.uniform(0.02, 0.6, 3))
    radiance += random.uniform(0.5, 0.9) * random.uniform(0.9, 1.1, 3) * view.direct(light)
    photo = to_bytes(to_display(radiance) + random.normal(0, 0.01, radiance.shape))
    return photo, projected_landmarks(model, Shot(face, camera)) + random.normal(0, 3, (68, 2)), vertices


def aligned(points: Array, target: Array, used: Array) -> Array:
    """`points` under the similarity that brings those `used` nearest to `target`."""
    centred, goal = points - points[used].mean(0), target - target.mean(0)
    turned = Rotation.align_vectors(goal, centred[used])[0].apply(centred)
    return turned * np.sum(turned[used] * goal) / np.sum(turned[used] ** 2) + target.mean(0)


def shape_error(model: FaceModel, identity: Array, truth: Array) -> float:
    """The mean distance over the face's vertices, in millimetres."""
    vertices = model.vertices(replace(model.average, identity=identity))
    misses = aligned(vertices, truth[model.face], model.face) - truth
    return 10 * float(np.linalg.norm(misses[model.face], axis=1).mean())


def rendered_errors(truth: FaceModel, model: FaceModel, seeds: Iterable[int]) -> Array:
    """Mean errors of the mean face, of landmarks alone, told their noise, and of the whole fit."""
    errors = []
    for seed in seeds:
        photo, points, vertices = rendered_case(truth, seed)
        alone = fit_landmarks(model, [(photo.shape, points)], noise=3 * 28 / 250)[0].face
        faces = model.average, alone, fit_face(photo, points, model=model).face
        errors.append([shape_error(model, face.identity, vertices) for face in faces])
    return np.mean(errors, 0)


def scan_errors(model: FaceModel) -> Iterator[tuple[str, Array]]:
    """The same three, from bare photos, as distances to the scan's surface once it has the mean face's size."""
    folder = data_folder() / "james"
    scan = trimesh.load_mesh(folder / "james.obj", skip_materials=True)
    marks = json.loads((folder / "james.ljson").read_bytes())["groups"]["LJSON"]["landmarks"]["points"]
    points = np.vstack([marks, trimesh.sample.sample_surface(scan, 400_000, seed=0)[0]])
    points = aligned(points, model.mean[model.landmarks], np.arange(68))
    surface, used = KDTree(points[68:]), np.flatnonzero(model.face)[::4]

    def distance(face: Face) -> float:
        vertices = model.vertices(replace(model.average, identity=face.identity))
        vertices = aligned(vertices, points[:68], model.landmarks)
        for _ in range(20):
            distances, nearest = surface.query(vertices[used])
            vertices = aligned(vertices, surface.data[nearest], used)
        return 10 * float(distances.mean())

    left, right = np.hsplit(read_image(folder / "james.jpg"), 2)
    for name, photos in (("left photo", [left]), ("right photo", [right]), ("both photos", [left, right])):
        fit = fit_face(photos, model=model)
        yield name, np.array([distance(face) for face in (model.average, fit.history[0][0].face, fit.face)])


def recognised(model: FaceModel, people: Iterable[int]) -> Array:
    """(3, 2) rank-1 counts for IMM's two turns and its spot light, by landmarks alone and by the whole fit."""

    def faces(person: int, view: int) -> tuple[Face, Face]:
        path = next(installed_folder("imm_faces").glob(f"{person:02}-{view}?.jpg"))
        photo = to_grey(read_image(path))  # some people's photos are all grey, which would give them away
        fit = fit_face(photo, to_ibug68(read_landmarks(path.with_suffix(".asf"))), model=model)
        return fit.history[0][0].face, fit.face

    gallery, *probes = np.array(
        [[faces(person, view) for view in (1, 3, 4, 5)] for person in people]
    ).swapaxes(0, 1)
    scores = np.vectorize(likeness)(np.array(probes)[:, :, None], gallery)
    return (scores.argmax(2) == np.arange(len(gallery))[:, None]).sum(1)


def _error_row(name: str, errors: Array) -> list[str]:
    return [
        name,
        f"{errors[0]:.2f}",
        *(f"{error:.2f} ({error / errors[0] - 1:+.0%})" for error in errors[1:]),
    ]


def main() -> None:
    model = ict_model()
    fewer = replace(model, identity_modes=model.identity_modes[:30])
    plain = replace(fewer, colour_modes=model.colour_modes[:0])
    rows = [
        (f"{len(SEEDS)} renders", rendered_errors(model, fewer, SEEDS)),
        ("The same, fitted with no colour modes", rendered_errors(model, plain, SEEDS)),
        *((f"james, {name}", errors) for name, errors in scan_errors(model)),
    ]
    print_table(
        ["Error, mm", "Mean face", "Landmarks alone", "Whole fit"], (_error_row(*row) for row in rows)
    )
    probes = zip(("Turned one way", "Turned the other", "Spot light"), recognised(model, PEOPLE), strict=True)
    print_table(
        [f"Recognised, of {len(PEOPLE)}", "Landmarks alone", "Whole fit"],
        ([name, *row] for name, row in probes),
    )
    photo = astronaut()
    points = find_landmarks(photo)
    bare, fit = best_time(lambda: fit_face(photo, model=model), 3)
    times = {
        "fit_face, bare photo": bare,
        "fit_face, landmarks given": best_time(lambda: fit_face(photo, points, model=model), 3)[0],
        "render_over": best_time(lambda: render_over(photo, model, fit.shots[0]))[0],
    }
    print_table(
        ["Astronaut, 512 pixels", "ms"], ([name, f"{1000 * time:.0f}"] for name, time in times.items())
    )


if __name__ == "__main__":
    main()
