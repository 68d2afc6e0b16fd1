"""Several floats as one value inside kernels: sixteen in a row, or a patch of 8 x 8.

Short sums, and loops over many arrays, are not vectorised well by the compiler. So they are written with LLVM's own
vector type, which it maps to whatever registers the processor has. Lanes take +, -, * and /, with each other or with a
number. Arrays are contiguous, and nothing here checks bounds.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES, PATCH = 16, 8
_INDEX, _FLOAT = ir.IntType(32), ir.FloatType()
_FAST = ("contract", "arcp", "nsz", "afn")


class _Lanes(types.Type):
    def __init__(self, count: int) -> None:
        super().__init__(f"Lanes{count}")
        self.count = count


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, ir.VectorType(_FLOAT, kind.count))


_ROW, _SQUARE = _Lanes(LANES), _Lanes(PATCH * PATCH)


def _shuffled(builder: Any, first: Any, second: Any, order: Sequence[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(_INDEX, len(order)), list(order)))


def _call(builder: Any, name: str, result: Any, *values: Any, flags: Sequence[str] = _FAST) -> Any:
    name = f"llvm.{name}.v{values[-1].type.count}f32"
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(
        builder.module.globals.get(name) or ir.Function(builder.module, kind, name), values, fastmath=flags
    )


def _as_lanes(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    """A number fills every lane."""
    count = signature.return_type.count

    def spread(value: Any, kind: Any) -> Any:
        empty = ir.Constant(ir.VectorType(_FLOAT, count), None)
        one = builder.insert_element(empty, context.cast(builder, value, kind, types.float32), _INDEX(0))
        return _shuffled(builder, one, one, [0] * count)

    pairs = zip(values, signature.args, strict=True)
    return [value if isinstance(kind, _Lanes) else spread(value, kind) for value, kind in pairs]


def _define(operations: Sequence[Any], apply: Callable[[Any, Any, Any], Any]) -> None:
    def typer(first: Any, second: Any) -> Any:
        return next((kind for kind in (first, second) if isinstance(kind, _Lanes)), None)

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return apply(builder, *_as_lanes(context, builder, signature, values))

    for operation in operations:
        type_callable(operation)(lambda _: typer)
        for kinds in ((_Lanes, _Lanes), (_Lanes, types.Number), (types.Number, _Lanes)):
            lower_builtin(operation, *kinds)(build)


def least(first: Any, second: Any) -> Any:
    """The lesser in each lane."""


def most(first: Any, second: Any) -> Any:
    """The greater in each lane."""


def is_over(first: Any, second: Any) -> Any:
    """1 in the lanes where the first is the greater, and otherwise 0."""


_define((operator.add, operator.iadd), lambda builder, a, b: builder.fadd(a, b, flags=_FAST))
_define((operator.sub, operator.isub), lambda builder, a, b: builder.fsub(a, b, flags=_FAST))
_define((operator.mul, operator.imul), lambda builder, a, b: builder.fmul(a, b, flags=_FAST))
_define((operator.truediv,), lambda builder, a, b: builder.fdiv(a, b, flags=_FAST))
_define((least,), lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
_define((most,), lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
_define((is_over,), lambda builder, a, b: builder.uitofp(builder.fcmp_ordered(">", a, b), a.type))


def _address(context: Any, builder: Any, kind: Any, array: Any, index: Any, count: int = LANES) -> Any:
    first = builder.gep(context.make_array(kind)(context, builder, array).data, [index])
    return builder.bitcast(first, ir.VectorType(context.get_data_type(kind.dtype), count).as_pointer())


def _patch_rows(context: Any, builder: Any, kind: Any, values: Any) -> list[Any]:
    image, top, left = values[:3]
    width = builder.extract_value(context.make_array(kind)(context, builder, image).shape, 1)
    starts = (builder.add(builder.mul(builder.add(top, top.type(row)), width), left) for row in range(PATCH))
    return [_address(context, builder, kind, image, start, PATCH) for start in starts]


def _zeros(_: Any) -> Any:
    """Sixteen zeros."""
    return _ROW(), lambda *_: ir.Constant(ir.VectorType(_FLOAT, LANES), None)


def _load(_: Any, array: Any, index: Any) -> Any:
    """Sixteen from this index on, of a float32 or int16 array that is taken as flat."""

    def build(context: Any, builder: Any, _: Any, values: Any) -> Any:
        loaded = builder.load(_address(context, builder, array, *values), align=2)
        return builder.sitofp(loaded, ir.VectorType(_FLOAT, LANES)) if array.dtype == types.int16 else loaded

    return _ROW(array, types.intp), build


def _store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """Set sixteen from this index on, of a float32 array that is taken as flat."""

    def build(context: Any, builder: Any, _: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, array, *values[:2]), align=4)

    return types.void(array, types.intp, _ROW), build


def _load_patch(_: Any, image: Any, top: Any, left: Any) -> Any:
    """Of an (h, w) float32 image."""

    def build(context: Any, builder: Any, _: Any, values: Any) -> Any:
        parts = [builder.load(row, align=4) for row in _patch_rows(context, builder, image, values)]
        while len(parts) > 1:
            pairs = zip(parts[::2], parts[1::2], strict=True)
            parts = [_shuffled(builder, a, b, range(2 * a.type.count)) for a, b in pairs]
        return parts[0]

    return _SQUARE(image, types.intp, types.intp), build


def _store_patch(_: Any, image: Any, top: Any, left: Any, patch: Any) -> Any:
    def build(context: Any, builder: Any, _: Any, values: Any) -> None:
        for row, address in enumerate(_patch_rows(context, builder, image, values)):
            part = _shuffled(builder, values[3], values[3], range(row * PATCH, (row + 1) * PATCH))
            builder.store(part, address, align=4)

    return types.void(image, types.intp, types.intp, _SQUARE), build


def _each(name: str) -> Any:
    def typed(_: Any, lanes: Any) -> Any:
        return lanes(lanes), lambda _, builder, __, values: _call(builder, name, values[0].type, *values)

    return intrinsic(typed)


def _total(_: Any, lanes: Any) -> Any:
    def build(_: Any, builder: Any, __: Any, values: Any) -> Any:
        return _call(builder, "vector.reduce.fadd", _FLOAT, _FLOAT(0), *values, flags=("reassoc", "nsz"))

    return types.float32(lanes), build


def _colour_sums(_: Any, lanes: Any) -> Any:
    """The sums of lanes 0, 3, 6..., of 1, 4, 7... and of 2, 5, 8..."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        summed = values[0]
        for shift in (12, 6, 3):
            later = _shuffled(builder, summed, ir.Constant(summed.type, None), range(shift, shift + LANES))
            summed = builder.fadd(summed, later)
        sums = [builder.extract_element(summed, _INDEX(lane)) for lane in range(3)]
        return context.make_tuple(builder, signature.return_type, sums)

    return types.UniTuple(types.float32, 3)(_ROW), build


zeros: Any = intrinsic(_zeros)
load: Any = intrinsic(_load)
store: Any = intrinsic(_store)
load_patch: Any = intrinsic(_load_patch)
store_patch: Any = intrinsic(_store_patch)
total: Any = intrinsic(_total)
colour_sums: Any = intrinsic(_colour_sums)
magnitude: Any = _each("fabs")
root: Any = _each("sqrt")
