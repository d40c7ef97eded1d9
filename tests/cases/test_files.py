import io
import json
import pickle
import zipfile

import ml_dtypes
import numpy as np
import pytest

from refinterp.cases.arrays import read_arrays, write_arrays
from refinterp.errors import InputError, LimitError

MATRIX = np.arange(6, dtype=np.float32).reshape(2, 3)


def saved(save, *arrays, **named):
    stream = io.BytesIO()
    save(stream, *arrays, **named)
    return stream.getvalue()


def zipped(name, data):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr(name, data)
    return stream.getvalue()


def read(tmp_path, data, **options):
    (tmp_path / "in.npz").write_bytes(data)
    return read_arrays(tmp_path / "in.npz", **options)


@pytest.mark.parametrize("save", [np.save, np.savez, np.savez_compressed])
@pytest.mark.parametrize(
    "array", [MATRIX, np.asfortranarray(MATRIX), MATRIX.astype(">f4"), MATRIX[:0], MATRIX[1, 1]]
)
def test_any_layout_comes_back_plain(tmp_path, save, array):
    back = read(tmp_path, saved(save, array))["arr_0"]
    assert (back.shape, back.tolist(), back.dtype, back.flags.c_contiguous) == (
        array.shape,
        array.tolist(),
        np.float32,
        True,
    )


def test_arrays_appended_to_one_npy_file(tmp_path):
    arrays = read(tmp_path, saved(np.save, [1]) + saved(np.save, [2, 3]))
    assert {key: array.tolist() for key, array in arrays.items()} == {"arr_0": [1], "arr_1": [2, 3]}


def test_the_one_ml_dtype_that_numpy_saves_and_cannot_load(tmp_path):
    array = np.array([1.5, -2], ml_dtypes.float8_e5m2)
    assert read(tmp_path, saved(np.savez, array))["arr_0"].tobytes() == array.tobytes()


GOOD = saved(np.savez, arg0=MATRIX)
NPY = saved(np.save, MATRIX)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "is empty"),
        (b"1 2 3", "not an npz or npy file"),
        (pickle.dumps({"arg0": MATRIX}), "a pickle"),
        (zipped("archive/data.pkl", b"."), "a pickle"),
        (saved(np.savez, arg0=np.array([{}], object)), "arg0 is an array of pickled objects"),
        (GOOD[:-30], "cut short or damaged"),
        (GOOD.replace(MATRIX.tobytes(), bytes(24)), "cut short or damaged"),
        (NPY[:-1], "cut short"),
        (NPY[:20], "header cannot be read"),
        (NPY.replace(b"(2, 3)", b"(2,-3)"), "damaged"),
        (
            zipped("arg0.npy", NPY.replace(b"(2, 3), }" + b" " * 12, b"(2, 3000000000000), }")),
            "arg0 is cut short",
        ),
        (zipped("notes.txt", b"hello"), "notes.txt is not a numpy array"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files(tmp_path, data, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, data)


def test_an_archive_that_expands_past_the_limit(tmp_path):
    with pytest.raises(LimitError, match="past the memory limit of 100,000"):
        read(tmp_path, saved(np.savez_compressed, np.zeros(10**6, np.uint8)), max_bytes=10**5)


def test_paths_that_cannot_be_read(tmp_path):
    for path in (tmp_path, tmp_path / "absent.npz"):
        with pytest.raises(InputError, match="cannot read"):
            read_arrays(path)


def test_results_load_in_plain_numpy(tmp_path):
    arrays = [np.array([1.5], ml_dtypes.bfloat16), np.array(True), MATRIX.T, np.broadcast_to(np.int8(7), 2)]
    write_arrays(tmp_path / "out", "result", arrays)
    with np.load(tmp_path / "out") as back:
        assert [(key, back[key].dtype.name, back[key].tolist()) for key in back] == [
            ("result0", "float32", [1.5]),
            ("result1", "bool", True),
            ("result2", "float32", [[0, 3], [1, 4], [2, 5]]),
            ("result3", "int8", [7, 7]),
        ]
        assert back["result2"].flags.c_contiguous


def safetensors(**tensors):
    """The format as its README lays it out: a length, a JSON header, and the bytes."""
    header, data = {"__metadata__": {"format": "pt"}}, b""
    for key, (dtype, shape, raw) in tensors.items():
        header[key] = {"dtype": dtype, "shape": shape, "data_offsets": [len(data), len(data) + len(raw)]}
        data += raw
    text = json.dumps(header).encode().ljust(int.from_bytes(b"PK", "little"))  # so it starts like a zip
    return len(text).to_bytes(8, "little") + text + data


def test_safetensors_keep_their_names_shapes_and_types(tmp_path):
    data = safetensors(
        a=("BF16", [2, 1], b"\xc0\x3f\x00\xc0"),
        b=("F8_E4M3", [], b"\x7e"),
        c=("U16", [1], b"\xff\xff"),
        d=("BOOL", [2], b"\1\0"),
        e=("I64", [0, 3], b""),
        f=("F4", [2], b"\x71"),
    )
    (tmp_path / "in").write_bytes(data)
    assert {
        key: (array.dtype.name, array.tolist()) for key, array in read_arrays(tmp_path / "in").items()
    } == {
        "a": ("bfloat16", [[1.5], [-2]]),
        "b": ("float8_e4m3fn", 448),
        "c": ("uint16", [65535]),
        "d": ("bool", [True, False]),
        "e": ("int64", []),
        "f": ("float4_e2m1fn", [0.5, 6]),
    }
    with pytest.raises(InputError, match="memory limit"):
        read_arrays(tmp_path / "in", max_bytes=100)
    (tmp_path / "in").write_bytes(data[:-1])
    with pytest.raises(InputError, match="cut short or damaged"):
        read_arrays(tmp_path / "in")
