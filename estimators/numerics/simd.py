"""Eight numbers handled as one SIMD value inside numba kernels.

Numba does not vectorise a short loop over topics inside a loop over sparse entries. With these
primitives a pass over the counts treats eight columns at little more than the cost of one.
They check no bounds, and take C-contiguous arrays with flat offsets. Lanes take + - * and /.
They rest on numba's internals, so a kernel should use them only if its whole fit gains much (docs/speed.md).
"""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.datamodel import models
from numba.extending import intrinsic, overload, register_model
from numpy.typing import DTypeLike

from topicrates.estimators.numerics.arrays import Numbers

WIDTH = 8
CACHE_LINE = 64
FAST = ("contract", "reassoc")  # a * b + c becomes one instruction


def padded(matrix: Numbers, dtype: DTypeLike = np.float64) -> Numbers:
    """A copy with zero columns added up to a multiple of WIDTH, starting on a cache line."""
    n_rows, n_columns = matrix.shape
    result = aligned_zeros(n_rows, -(-n_columns // WIDTH) * WIDTH, dtype)
    result[:, :n_columns] = matrix
    return result


def aligned_zeros(n_rows: int, n_columns: int, dtype: DTypeLike = np.float64) -> Numbers:
    """Zeros that start on a cache line, so that no load straddles two."""
    size = n_rows * n_columns * np.dtype(dtype).itemsize
    raw = np.zeros(size + CACHE_LINE, np.uint8)
    start = -raw.ctypes.data % CACHE_LINE
    return raw[start : start + size].view(dtype).reshape(n_rows, n_columns)


class Lanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(name=f"Lanes({dtype})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, WIDTH))


def _address(context: Any, builder: Any, array_type: Any, array: Any, offset: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    vector = context.get_value_type(Lanes(array_type.dtype))
    return builder.bitcast(builder.gep(data, [offset]), vector.as_pointer())


def _shuffle(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(ir.IntType(32), WIDTH), order))


@intrinsic
def load(_: Any, array: Any, offset: Any) -> Any:
    """array.flat[offset : offset + WIDTH]"""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, array, *args), align=4)

    return Lanes(array.dtype)(array, types.intp), build


@intrinsic
def store(_: Any, array: Any, offset: Any, value: Any) -> Any:
    """array.flat[offset : offset + WIDTH] = value"""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, array, *args[:2]), align=4)

    return types.void(array, types.intp, Lanes(array.dtype)), build


@intrinsic
def load_share(_: Any, array: Any, offset: Any) -> Any:
    """The float32 lanes that `store_share` put in an array of bytes."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        floats = context.get_value_type(signature.return_type)
        codes = builder.uitofp(builder.load(_address(context, builder, array, *args), align=1), floats)
        roots = builder.fmul(codes, ir.Constant(floats, [1 / 255] * WIDTH))  # 255 gives exactly 1
        return builder.fmul(roots, roots)

    return Lanes(types.float32)(array, types.intp), build


@intrinsic
def store_share(_: Any, array: Any, offset: Any, value: Any) -> Any:
    """Keep float32 lanes from [0, 1] as the bytes round(255 sqrt(value)), which are finest near 0."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        floats, address = args[2].type, _address(context, builder, array, *args[:2])
        kind = ir.FunctionType(floats, [floats])
        root = builder.call(
            cgutils.get_or_insert_function(builder.module, kind, f"llvm.sqrt.v{WIDTH}f32"), args[2:]
        )
        scaled = builder.fmul(root, ir.Constant(floats, [255.0] * WIDTH), flags=FAST)
        rounded = builder.fadd(scaled, ir.Constant(floats, [0.5] * WIDTH), flags=FAST)
        codes = builder.fptosi(rounded, ir.VectorType(ir.IntType(32), WIDTH))
        builder.store(builder.trunc(codes, ir.VectorType(ir.IntType(8), WIDTH)), address, align=1)

    return types.void(array, types.intp, Lanes(types.float32)), build


@intrinsic
def spread(_: Any, array: Any, number: Any) -> Any:
    """`number` in every lane, at the precision of `array`."""
    lanes = Lanes(array.dtype)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        empty = ir.Constant(context.get_value_type(lanes), ir.Undefined)
        return _shuffle(builder, builder.insert_element(empty, args[1], ir.IntType(32)(0)), [0] * WIDTH)

    return lanes(array, array.dtype), build


@intrinsic
def larger(_: Any, left: Any, right: Any) -> Any:
    """The maximum, lane by lane."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *args), *args)

    return left(left, left), build


def _overload_operator(symbol: Any, instruction: str) -> None:
    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return getattr(builder, instruction)(*args, flags=FAST)

        return left(left, left), build

    @overload(symbol, strict=False)
    def on_lanes(left: Any, right: Any) -> Any:
        return (lambda left, right: apply(left, right)) if isinstance(left, Lanes) else None


_overload_operator(operator.add, "fadd")
_overload_operator(operator.sub, "fsub")
_overload_operator(operator.mul, "fmul")
_overload_operator(operator.truediv, "fdiv")


@intrinsic
def total(_: Any, value: Any) -> Any:
    """The sum of the lanes."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = args[0]
        for step in (4, 2, 1):
            vector = builder.fadd(vector, _shuffle(builder, vector, [i ^ step for i in range(WIDTH)]))
        return builder.extract_element(vector, ir.IntType(32)(0))

    return value.dtype(value), build
