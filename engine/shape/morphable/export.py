"""A face as files for other programs. Meshes are in metres, as glTF requires, with y up and sRGB colours."""

import json
from collections.abc import Sequence
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import trimesh
from PIL import Image
from trimesh.exchange.gltf import export_glb
from trimesh.exchange.obj import export_obj
from trimesh.exchange.ply import export_ply
from trimesh.visual import TextureVisuals
from trimesh.visual.material import PBRMaterial, SimpleMaterial

from engine.errors import InputError
from engine.formats.containers.files import Source, name_of, read_bytes
from engine.geometry.triangles import vertex_normals
from engine.pixels import to_bytes
from engine.render.shading import to_display
from engine.shape.morphable.model import Face, FaceModel
from engine.shape.morphable.scene import Shot
from engine.shape.morphable.texture import FaceTexture, model_texture

FORMAT, VERSION = "morphoscope-face", 1
MAX_BYTES = 5_000_000
_METRES = 0.01
_PARTS = ("identity", "expression", "colour")


def textured_mesh(model: FaceModel, face: Face, texture: FaceTexture | None = None) -> trimesh.Trimesh:
    """With no texture, in the model's colours. The model's vertices come first, then copies along the seam."""
    texture = texture or model_texture(model, face)
    vertices, count = model.vertices(face), len(model.mean)
    corners, corner_uv = model.triangles.ravel().copy(), texture.corner_uv.reshape(-1, 2)
    uv = np.zeros((count, 2), np.float32)
    uv[corners] = corner_uv
    copied = (uv[corners] != corner_uv).any(1)
    source = np.concatenate([np.arange(count), corners[copied]])
    corners[copied] = np.arange(count, len(source))
    material = PBRMaterial(
        name="face", baseColorTexture=Image.fromarray(texture.image), metallicFactor=0.0, roughnessFactor=0.7
    )
    upwards = np.concatenate([uv, corner_uv[copied]]) * (1, -1) + (0, 1)
    return trimesh.Trimesh(
        vertices[source] * _METRES,
        corners.reshape(-1, 3),
        vertex_normals=vertex_normals(vertices, model.triangles)[source],
        visual=TextureVisuals(uv=upwards, material=material),
        process=False,
    )


def encode_glb(model: FaceModel, face: Face, texture: FaceTexture | None = None) -> bytes:
    return export_glb(trimesh.Scene(textured_mesh(model, face, texture)), include_normals=True)


def encode_obj_zip(model: FaceModel, face: Face, texture: FaceTexture | None = None) -> bytes:
    """face.obj, face.mtl and face.png."""
    texture = texture or model_texture(model, face)
    mesh = textured_mesh(model, face, texture)
    assert isinstance(mesh.visual, TextureVisuals)
    # Viewers multiply the picture by the diffuse colour, which trimesh would leave dark grey.
    mesh.visual.material = SimpleMaterial(
        Image.fromarray(texture.image), diffuse=[255] * 4, ambient=[255] * 4, specular=[10, 10, 10, 255]
    )
    mesh.visual.material.name = "face"
    text, files = export_obj(mesh, include_normals=True, return_texture=True, mtl_name="face.mtl", digits=6)
    file = BytesIO()
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=3) as archive:
        for name, content in {"face.obj": text, **files}.items():
            archive.writestr(name, content)
    return file.getvalue()


def encode_ply(model: FaceModel, face: Face, texture: FaceTexture | None = None) -> bytes:
    """The model's own vertices, in order, each with a colour."""
    colours = to_bytes(to_display(texture.vertex_colours if texture else model.colours(face)))
    vertices = model.vertices(face) * _METRES
    return export_ply(trimesh.Trimesh(vertices, model.triangles, vertex_colors=colours, process=False))


def encode_coefficients(model: FaceModel, face: Face, shots: Sequence[Shot] = ()) -> bytes:
    """JSON: the face, and each photo's expression, camera (in centimetres and pixels) and light."""
    document = {
        "format": FORMAT,
        "version": VERSION,
        "model": model.name,
        "expression_names": model.expression_names,
        **vars(face),
        "shots": [
            {
                "expression": shot.face.expression,
                "camera": vars(shot.camera),
                "lighting": shot.lighting and vars(shot.lighting),
            }
            for shot in shots
        ],
    }
    return json.dumps(document, indent=1, default=lambda array: array.tolist()).encode()


def read_coefficients(source: Source, model: FaceModel) -> Face:
    """The face that `encode_coefficients` saved for this model."""
    name, content = name_of(source), read_bytes(source, MAX_BYTES)
    foreign = InputError(f"{name} does not hold a face's coefficients. Give the JSON file saved from a face.")
    try:
        document = json.loads(content)
        kind, version, saved_for = document["format"], document["version"], document["model"]
        if kind == FORMAT and version != VERSION:
            raise InputError(f"{name} has format version {version!a:.20}, not {VERSION}. Update Morphoscope.")
        parts = [np.array(document[part], float) for part in _PARTS]
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, OverflowError, RecursionError) as error:
        raise foreign from error
    if kind != FORMAT or not all(part.ndim == 1 and (np.abs(part) < 1e6).all() for part in parts):
        raise foreign
    if saved_for != model.name:
        raise InputError(
            f"{name} is a face of the model {saved_for!r:.80}, not {model.name!r}. Choose that one."
        )
    for label, part in zip(_PARTS, parts, strict=True):
        if len(part) > (modes := len(getattr(model.average, label))):
            raise InputError(
                f"{name} has {len(part)} {label} coefficients, but the model has {modes} modes. "
                "Install the data sets that it was made with."
            )
    return Face(*parts)
