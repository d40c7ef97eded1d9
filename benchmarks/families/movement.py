"""Ops that only move elements. `run` gives fresh arrays, so numpy copies too."""

import numpy as np
from builder import typed

from . import family


@family("transpose", "linalg.copy linalg.broadcast linalg.map linalg.elementwise")
def transpose(f, n):
    x = f.normal(512 * n, 32, 64)
    result = f.into("linalg.transpose", [x], [f.empty((32, 512 * n, 64), "f32")], "permutation = [1, 0, 2]")
    return result, lambda x: x.transpose(1, 0, 2).copy()


@family("reshape and slice", "tensor.*shape tensor.cast flow.tensor.reshape flow.tensor.slice")
def reshape(f, n):
    x = f.normal(512 * n, 32, 128)
    flat = f.emit(f"tensor.collapse_shape {x} [[0], [1, 2]] : {x.type} into {{T}}", ((512 * n, 4096), "f32"))
    text = f"tensor.extract_slice {flat}[0, 8] [{512 * n}, 2048] [1, 1] : {flat.type} to {{T}}"
    return f.emit(text, ((512 * n, 2048), "f32")), lambda x: x.reshape(-1, 4096)[:, 8:2056].copy()


@family("concat", "tensor.from_elements")
def concat(f, n):
    a, b = f.normal(512 * n, 1024), f.normal(512 * n, 1024)
    text = f"tensor.concat dim(1) {a}, {b} : ({a.type}, {b.type}) -> {{T}}"
    return f.emit(text, ((512 * n, 2048), "f32")), lambda a, b: np.concatenate([a, b], 1)


@family("pad", "tensor.splat flow.tensor.splat")
def pad(f, n):
    x, zero = f.normal(n, 112, 112, 64), f.scalar(0.0, "f32")
    region = f"{{ ^bb0(%i: index, %j: index, %k: index, %l: index): tensor.yield {zero} : f32 }}"
    text = f"tensor.pad {x} low[0, 1, 1, 0] high[0, 1, 1, 0] {region} : {x.type} to {{T}}"
    return f.emit(text, ((n, 114, 114, 64), "f32")), lambda x: np.pad(x, [(0, 0), (1, 1), (1, 1), (0, 0)])


@family("pack", "linalg.unpack")
def pack(f, n):
    x, packed = f.normal(512 * n, 2048), f.empty((32 * n, 256, 16, 8), "f32")
    text = f"linalg.pack {x} inner_dims_pos = [0, 1] inner_tiles = [16, 8] into {packed} : {x.type} -> {{T}}"
    return f.emit(text, (packed.shape, "f32")), lambda x: x.reshape(-1, 16, 256, 8).swapaxes(1, 2).copy()


@family("embedding lookup in a body", "flow.tensor.load")
def embedding(f, n):
    table, tokens = f.normal(8192, 1024), f.integers(0, 8192, 1024 * n, element="i64")
    body = (
        "%row = arith.index_cast %a : i64 to index; %j = linalg.index 1 : index;"
        f"%r = tensor.extract {table}[%row, %j] : {table.type}; %r"
    )
    return f.generic("i -> i j", [tokens], [f.empty((1024 * n, 1024), "f32")], body), lambda t, at: t[at]


@family("gather of single elements in a body")
def shuffle(f, n):
    x, at = f.normal(512 * n, 2048), f.integers(0, 2048, 512 * n, 2048, element="i64")
    body = (
        "%j = arith.index_cast %a : i64 to index; %i = linalg.index 0 : index;"
        f"%r = tensor.extract {x}[%i, %j] : {x.type}; %r"
    )
    return f.generic("i j -> i j", [at], [f.empty(x.shape, "f32")], body), lambda x, at: np.take_along_axis(
        x, at, 1
    )


@family("tensor.gather")
def gather(f, n):
    table, at = f.normal(8192, 1024), f.integers(0, 8192, 1024 * n, 1, element="index")
    text = f"tensor.gather {table}[{at}] gather_dims([0]) : ({table.type}, {at.type}) -> {{T}}"
    return f.emit(text, ((1024 * n, 1024), "f32")), lambda table, at: table[at[:, 0]]


def with_rows(table, at, rows):
    table = table.copy()
    table[at.ravel()] = rows
    return table


@family("tensor.scatter")
def scatter(f, n):
    table = f.normal(2048 * n, 1024)
    at, rows = f.argument(f.random.permutation(2048 * n)[: 512 * n, None], "index"), f.normal(512 * n, 1024)
    text = f"tensor.scatter {rows} into {table}[{at}] scatter_dims([0]) unique : "
    return f.emit(text + f"({rows.type}, {table.type}, {at.type}) -> {{T}}", (table.shape, "f32")), with_rows


@family("index arithmetic in tensor.generate", "affine.* linalg.fill_rng_2d")
def generate(f, n):
    region = """{ ^bb0(%i: index, %j: index):
      %k = affine.apply affine_map<(i, j) -> (i * 3 + j floordiv 4)>(%i, %j)
      tensor.yield %k : index }"""
    result = f.emit(f"tensor.generate {region} : {{T}}", ((512 * n, 2048), "index"))
    return result, lambda: np.arange(512 * n)[:, None] * 3 + np.arange(2048) // 4


@family("bitcast of packed bytes")
def unpack_nibbles(f, n):
    x = f.integers(-128, 128, 2**20 * n, element="i8")
    result = f.emit(f"flow.tensor.bitcast {typed(x)} -> {{T}}", ((2**21 * n,), "i4"))
    return result, lambda x: np.stack([x << 4 >> 4, x >> 4], -1).ravel()
