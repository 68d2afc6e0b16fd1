"""A file that an upload names is looked for among the uploads, never on the server's disk."""

import io
import json
import struct
import sys
import zipfile
from contextlib import suppress

import numpy as np

from engine.errors import InputError
from engine.formats.containers.collection import list_files
from engine.formats.containers.files import NamedFile
from engine.formats.images import encode_png
from engine.formats.meshes import read_uv_mesh
from engine.formats.ordered_meshes import read_ordered_mesh
from engine.formats.point_clouds import read_point_cloud
from engine.formats.rti import read_rti


def glb(path):
    header = {
        "asset": {"version": "2.0"},
        "buffers": [{"uri": path, "byteLength": 36}],
        "bufferViews": [{"buffer": 0, "byteLength": 36}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}],
        "images": [{"uri": path}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
    }
    text = json.dumps(header).encode().ljust(1024)
    return struct.pack("<4sIII4s", b"glTF", 2, 20 + len(text), len(text), b"JSON") + text


def zipped(path):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr(zipfile.ZipInfo(path), b"inside")
        link = zipfile.ZipInfo("link.png")
        link.external_attr = 0o120777 << 16
        archive.writestr(link, path)
    return file.getvalue()


def test_no_reader_opens_a_file_that_an_upload_names(tmp_path, monkeypatch):
    (private := tmp_path / "on-the-server.png").write_bytes(encode_png(np.eye(8)))
    monkeypatch.chdir(tmp_path)
    opened = []
    sys.addaudithook(
        lambda event, details: event == "open" and private.name in str(details[0]) and opened.append(1)
    )
    for path in (str(private), private.name, f"../{tmp_path.name}/{private.name}"):
        obj = f"mtllib {path}\nusemtl a\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 0 1\nf 1/1 2/2 3/3\n"
        ply = (
            f"ply\nformat ascii 1.0\ncomment TextureFile {path}\nelement vertex 3\nproperty float x\nproperty float y\n"
            "property float z\nelement face 1\nproperty list uchar int vertex_indices\nend_header\n"
            "0 0 0\n1 0 0\n0 1 0\n3 0 1 2\n"
        )
        lights = "6\n" + "".join(f"{path} 0.{number} 0.1 0.9\n" for number in range(6))
        assert read_uv_mesh(NamedFile("a.obj", obj.encode()))
        for mesh in (NamedFile("a.obj", obj.encode()), NamedFile("a.ply", ply.encode())):
            assert len(read_ordered_mesh(mesh).vertices) == len(read_point_cloud(mesh)) == 3
        for entry in list_files([NamedFile("a.zip", zipped(path))]):
            assert entry.read() in (b"inside", path.encode())
        with suppress(InputError):
            read_uv_mesh(NamedFile("a.glb", glb(path)))
        with suppress(InputError):
            read_rti([NamedFile("a.lp", lights.encode())])
    assert not opened
    assert private.read_bytes() and opened, "the watch works"
