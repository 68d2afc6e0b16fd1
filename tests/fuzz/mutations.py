"""Damage to files: to their bytes, and to their structure inside containers that stay valid."""

import gzip
import json
import re
import struct
from io import BytesIO
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import numpy as np
from PIL import Image

from engine.formats.containers.files import NamedFile

NUMBERS = [
    *["0", "-1", "1", "2", "-0", "0.5", "255", "65536", "2147483648", "-2147483649", "1e9", "1e18", "1e38"],
    *[
        "1e308",
        "-1e308",
        "1e999",
        "1e-30",
        "1e-320",
        "nan",
        "inf",
        "-inf",
        "9" * 30,
        "9" * 5000,
        "",
        "٣",
        "²",
    ],
]
_WORDS = [
    b"\0",
    b"\xff\xfe",
    b'"',
    b"\r",
    b"\n",
    b" ",
    b",",
    b";",
    b"{",
    b"}",
    b"[",
    b"/",
    b"1",
    b"1,",
    b"x",
    b"(",
]
_JSON = [
    None,
    True,
    0,
    -1,
    2**31,
    10**400,
    0.5,
    1e308,
    np.nan,
    np.inf,
    "",
    "\ud800",
    "x" * 9999,
    [],
    {},
    [[]],
    [0],
]
_VALUES = [0, 1, -1, 3, 1e-30, 1e4, 1e9, -1e18, 1e38, 1e300, np.nan, np.inf]
_TYPES = ["?", "u1", "i8", "u8", "f2", "f4", "f8", ">f8", ">i4", "g", "c8", "U2", "M8[s]"]
_NAMES = ["", ".", "..", "a/", "/", ".zip", "a\0b", "../../x", "a/" * 400, "9" * 5000, "é\n", "C:\\a"]
_NUMBER = re.compile(rb"-?\d+(\.\d+)?")
_BOMB = 5_000_000


def mutated_files(files, random):
    files, at = list(files), random.randrange(len(files))
    name, data = files[at].name, files[at].data
    match random.randrange(24):
        case 0 if len(files) > 1:
            del files[at]
        case 1:
            files.append(files[at])
        case 2:
            files[at] = NamedFile(random.choice(_NAMES) + random.choice(["", name, name[-4:]]), data)
        case 3 if len(files) > 1:
            return [NamedFile("all.zip", mutated(zipped([(file.name, file.data) for file in files]), random))]
        case 4 | 5:  # the same damage to each, so that they still agree
            seed = random.random()
            return [NamedFile(file.name, mutated(file.data, type(random)(seed))) for file in files]
        case _:
            files[at] = NamedFile(name, mutated(data, random))
    return files


def mutated(data, random):
    if random.random() < 0.85:
        for start, mutate in _BY_SIGNATURE.items():
            if data.startswith(start):
                try:
                    return mutate(data, random)
                except (ValueError, OverflowError, TypeError, IndexError, BadZipFile):
                    break  # this damage cannot be written in that format
        if data.isascii() or data.startswith(b"\xef\xbb\xbf"):
            return _text(data, random)
    return _bytes(data, random)


def zipped(members):
    file = BytesIO()
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, data in members:
            archive.writestr(name, data)
    return file.getvalue()


def written(write):
    file = BytesIO()
    write(file)
    return file.getvalue()


def _bytes(data, random):
    data = bytearray(data)
    for _ in range(random.choice([1, 1, 2, 8])):
        at = random.randrange(1 + min(len(data), random.choice([64, 400, len(data)])))
        match random.randrange(9):
            case 0:
                del data[at : random.choice([at + 1, at + 16, None])]
            case 1:
                data[at:at] = random.choice(_WORDS)
            case 2 | 3:
                value = random.choice([0, 1, -1, 255, 9000, 2**15 - 1, 2**31 - 1, -(2**31)])
                packed = struct.pack(random.choice(["<i", ">i"]), value)[: random.choice([2, 4])]
                data[at & ~1 : (at & ~1) + len(packed)] = packed
            case 4:
                data[at & ~3 : (at & ~3) + 4] = struct.pack(
                    "<f", random.choice([np.nan, np.inf, 1e38, 1e-38])
                )
            case _:
                data[at : at + 1] = random.randbytes(1)
    return bytes(data)


def _text(data, random):
    lines, numbers = data.splitlines(keepends=True) or [b""], list(_NUMBER.finditer(data))
    line, at = random.randrange(len(lines)), random.randrange(len(data) + 1)
    match random.randrange(10):
        case 0:
            del lines[line : random.choice([line + 1, None])]
        case 1:
            lines[line] *= min(random.choice([2, 3000]), 1 + 200_000 // (1 + len(lines[line])))
        case 2:  # a long run, on which a regular expression may take quadratic time
            return data[:at] + random.choice(_WORDS) * 60_000 + random.choice([b"", b"!"]) + data[at:]
        case 3:
            lines[line] = random.choice(lines)
        case 4:
            suffix = random.choice([b"e-30", b"e-6", b"e5", b"e30", b"e200", b"e-999"])
            return re.sub(rb"\d\.\d+", lambda match: match[0] + suffix, data)
        case _ if numbers:
            start, stop = random.choice(numbers[: random.choice([4, None])]).span()
            return data[:start] + random.choice(NUMBERS).encode() + data[stop:]
    return b"".join(lines)


def _json(data, random):
    def changed(value):
        if isinstance(value, list | dict) and value and random.random() < 0.85:
            key = random.choice(list(value) if isinstance(value, dict) else range(len(value)))
            if random.random() < 0.1:
                del value[key]
            else:
                value[key] = changed(value[key])
            return value
        if isinstance(value, list) and random.random() < 0.3:
            return value * random.choice([2, 1 + 100_000 // len(str(value))])
        return random.choice([*_JSON, "DEEP"])

    depth = random.choice([70, 900, 100_000])
    text = json.dumps(changed(json.loads(data))).replace('"DEEP"', "[" * depth + "]" * depth)
    if random.random() < 0.1 and (keys := re.findall(r'"\w+":', text)):
        text = f"{text[:-1]}, {random.choice(keys)} {json.dumps(random.choice(_JSON))}{text[-1]}"
    return text.encode()


def mutated_array(array, random):
    with np.errstate(all="ignore"):
        match random.randrange(9):
            case 0:
                return array.astype(random.choice(_TYPES))
            case 1 | 2:
                return array[(slice(None),) * random.randrange(array.ndim) + (slice(random.randrange(4)),)]
            case 3:
                return random.choice([array.T, array[None], array[..., None], array.ravel(), array.flat[0]])
            case 4:
                return np.full(array.shape, random.choice(_VALUES)).astype(array.dtype)
            case 5:
                return array * random.choice(_VALUES)
        array = array.copy()
        array.flat[random.randrange(array.size)] = np.array(random.choice(_VALUES)).astype(array.dtype)
        return array


def _npy(data, random):
    array = np.load(BytesIO(data))
    if random.random() < 0.1:
        shape = random.choice([(2**40, 2**40), (-1, 4), (0, 2**40), (2**31, 0, 9), (1,) * 70])
        header = {"descr": random.choice(["<f8", "|V0", "|O"]), "fortran_order": False, "shape": shape}
        return written(lambda file: np.lib.format.write_array_header_1_0(file, header)) + array.tobytes()
    return written(lambda file: np.save(file, mutated_array(array, random)))


def _zip(data, random):
    with ZipFile(BytesIO(data)) as archive:
        members = [(name, archive.read(name)) for name in archive.namelist()]
    at = random.choice([0, *range(len(members))])
    name, content = members[at]
    match random.randrange(20):
        case 0:
            del members[at]
        case 1:
            members.append((name, mutated(content, random)))
        case 2:  # a bomb, whose size in the directory may be a lie
            members.append((members.pop(at)[0], content + bytes(_BOMB)))
            data = zipped(members)
            size = data.rindex(b"PK\x01\x02") + 24
            return data[:size] + struct.pack("<I", random.choice([9, _BOMB, 2**32 - 2])) + data[size + 4 :]
        case 3:
            members[at] = ("inner.zip", zipped([("inner.zip", data)]))
        case _:
            members[at] = (name, mutated(content, random))
    return zipped(members)


def _png(data, random):
    """Mostly a sound picture that is of no use: a sliver, or all one colour."""
    picture = Image.open(BytesIO(data))
    match random.randrange(4):
        case 0:
            return _bytes(data, random)
        case 1:
            picture = Image.new("L", picture.size, random.choice([0, 128, 255]))
        case 2:
            picture = picture.convert(random.choice(["1", "P", "LA", "RGBA", "I;16"]))
        case _:
            picture = picture.resize([random.choice([1, 2, 3, 5, 9, 17, 40, 900]) for _ in "xy"])
    return written(lambda file: picture.save(file, "PNG"))


def _glb(data, random):
    end = 20 + int.from_bytes(data[12:16], "little")
    text = _json(data[20:end], random)
    text += b" " * (-len(text) % 4)
    return data[:8] + struct.pack("<2I", 20 + len(text + data[end:]), len(text)) + b"JSON" + text + data[end:]


def _hdf5(data, random):
    import h5py

    stream, names = BytesIO(data), []
    with h5py.File(stream, "r+") as file:
        file.visititems(lambda name, item: names.append(name) if isinstance(item, h5py.Dataset) else None)
        name = random.choice(names)
        array = file[name][()]
        del file[name]
        if random.random() < 0.2:  # chunks that were never written take no room
            file.create_dataset(name, (random.choice([10**5, 10**12]), *array.shape[1:]), "f4", chunks=True)
        elif array.dtype.kind == "S":
            file[name] = np.array([mutated(bytes(array[0]), random)])
        else:
            file[name] = mutated_array(array, random)
    return stream.getvalue()


def _dicom(data, random):
    import pydicom

    dataset = pydicom.dcmread(BytesIO(data))
    element = random.choice([each for each in dataset if each.VR in ("US", "DS", "IS", "CS")])
    if random.random() < 0.2:
        del dataset[element.tag]
    else:
        value = random.choice(
            [0, 1, 3, 9000] if element.VR == "US" else ["0", "-1", "40000", "1e300", "1e-300"]
        )
        element.value = random.choice([value, None, [value] * element.VM, [value] * random.randrange(2, 8)])
    return written(dataset.save_as)


_BY_SIGNATURE = {
    b"PK\x03\x04": _zip,
    b"\x93NUMPY": _npy,
    b"\x89PNG": _png,
    b"\x89HDF": _hdf5,
    b"glTF": _glb,
    bytes(128) + b"DICM": _dicom,
    b"\x1f\x8b": lambda data, random: gzip.compress(mutated(gzip.decompress(data), random), 1),
    (b"{", b"["): _json,
}
