import numpy as np
import pytest

from refinterp.cases.arrays import parse_inputs
from refinterp.errors import InputError


def parse_input(text):
    [array] = parse_inputs([text])
    return array


@pytest.mark.parametrize(
    ("text", "dtype", "values"),
    [
        ("2x2xf32=1 2 3 4", "float32", [[1, 2], [3, 4]]),
        ("2x2xi32=[[1 2][3 4]]", "int32", [[1, 2], [3, 4]]),
        ('"3xf16=-inf, 1e1, .5"', "float16", [-np.inf, 10, 0.5]),
        ("4xi8=7", "int8", [7] * 4),
        ("2xi8=255 0x7f", "int8", [-1, 127]),
        ("2xi4=15 3", "int8", [-1, 3]),
        ("2xi1=1 false", "bool", [True, False]),
        ("2xbf16", "bfloat16", [0, 0]),
        ("ui64=18446744073709551615", "uint64", 2**64 - 1),
        ("1xcomplex<f32>=1 2", "complex64", [1 + 2j]),
        ("2xf32=+1 +inf", "float32", [1, np.inf]),
        ("-5", "int64", -5),
        ("2.5", "float64", 2.5),
    ],
)
def test_literals(text, dtype, values):
    array = parse_input(text)
    assert (array.dtype.name, array.tolist()) == (dtype, values)


def test_files(tmp_path):
    np.save(tmp_path / "a.npy", np.int16([1, 2]))
    (tmp_path / "a.bin").write_bytes(b"\x01\x00\xff\xff")
    assert parse_input(f"@{tmp_path}/a.npy").tolist() == [1, 2]
    assert parse_input(f"1x2xi16=@{tmp_path}/a.bin").tolist() == [[1, -1]]
    with pytest.raises(InputError, match="holds 4 bytes, but that shape and type take 8"):
        parse_input(f"2xf32=@{tmp_path}/a.bin")


def test_several_inputs_can_share_a_file(tmp_path):
    with (tmp_path / "a.npy").open("wb") as file:
        for number in range(3):
            np.save(file, np.int8([number]))
    (tmp_path / "a.bin").write_bytes(bytes([7, 8, 9]))
    texts = ["@{}.npy", "1xi8=@{}.bin", "+{}.npy", "(null)", "2xi8=+{}.bin", "*{}.npy", "@{}.npy"]
    arrays = parse_inputs([text.format(tmp_path / "a") for text in texts])
    assert [array.tolist() for array in arrays] == [[0], [7], [1], [8, 9], [2], [0]]
    with pytest.raises(InputError, match="no more arrays"):
        parse_inputs([f"*{tmp_path}/a.npy", f"+{tmp_path}/a.npy"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("2x2xf32=1 2 3", "has 3 values; its shape takes 4"),
        ("2xi8=1 256", "256 does not fit i8"),
        ("1xui8=-1", "-1 does not fit ui8"),
        ("2xi32=1.5", "'1.5' is not an integer"),
        ("f16=1e6", "does not fit f16"),
        ("2xf32=one", "one"),
        ("2xf33=1", "none of the forms"),
        ("x.npy", "none of the forms @x.npy"),
        ("@absent.npy", "cannot read absent.npy"),
        ("1000000x1000000x1000xf32=1", "memory limit"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(InputError, match=message):
        parse_input(text)
