"""Sixteen floats as one value inside kernels.

A pixel's sums are too short for the compiler to vectorise well, so they are written with LLVM's own vector
type, which it maps to whatever registers the processor has. Nothing here checks bounds.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

LANES = 16
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


class _Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


_LANES = _Lanes()


def _address(context: Any, builder: Any, kind: Any, array: Any, row: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    vector = ir.VectorType(context.get_data_type(kind.dtype), LANES)
    return builder.gep(builder.bitcast(data, vector.as_pointer()), [row])


def _shuffled(builder: Any, first: Any, second: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(ir.IntType(32), LANES), order))


def _zeros(_: Any) -> Any:
    """All zero."""
    return _LANES(), lambda *_: ir.Constant(_VECTOR, None)


def _load(_: Any, array: Any, row: Any) -> Any:
    """A row of a contiguous float32 or int16 array, taken as (rows, 16)."""

    def build(context: Any, builder: Any, _: Any, values: Any) -> Any:
        loaded = builder.load(_address(context, builder, array, *values), align=2)
        return builder.sitofp(loaded, _VECTOR) if array.dtype == types.int16 else loaded

    return _LANES(array, types.intp), build


def _store(_: Any, array: Any, row: Any, lanes: Any) -> Any:
    """Set a row of a contiguous float32 array, taken as (rows, 16)."""

    def build(context: Any, builder: Any, _: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, array, *values[:2]), align=4)

    return types.void(array, types.intp, _LANES), build


def _add_product(_: Any, total: Any, lanes: Any, factor: Any) -> Any:
    """total + lanes * factor, where the factor is a number or lanes."""

    def build(_: Any, builder: Any, __: Any, values: Any) -> Any:
        by = values[2]
        if factor != _LANES:
            by = builder.insert_element(ir.Constant(_VECTOR, None), by, ir.IntType(32)(0))
            by = _shuffled(builder, by, by, [0] * LANES)
        return builder.fadd(values[0], builder.fmul(values[1], by, flags=["contract"]), flags=["contract"])

    return _LANES(_LANES, _LANES, _LANES if factor == _LANES else types.float32), build


def _colour_sums(_: Any, lanes: Any) -> Any:
    """The sums of lanes 0, 3, 6..., of 1, 4, 7... and of 2, 5, 8..."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        total = values[0]
        for shift in (12, 6, 3):
            later = _shuffled(builder, total, ir.Constant(_VECTOR, None), list(range(shift, shift + LANES)))
            total = builder.fadd(total, later)
        sums = [builder.extract_element(total, ir.IntType(32)(lane)) for lane in range(3)]
        return context.make_tuple(builder, signature.return_type, sums)

    return types.UniTuple(types.float32, 3)(_LANES), build


zeros: Any = intrinsic(_zeros)
load: Any = intrinsic(_load)
store: Any = intrinsic(_store)
add_product: Any = intrinsic(_add_product)
colour_sums: Any = intrinsic(_colour_sums)
