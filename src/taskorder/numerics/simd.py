"""Eight numbers as one value, for kernels. numba has no such type, and would keep a sum in memory, not in a register.

Lanes take + - * / and abs, also with a plain number, and < <= > == != give a mask, which takes & and |.
Nothing here checks an index, and a negative one does not count from the end.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils, config, imputils
from numba.core.codegen import get_host_cpu_features
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, models, register_model

LANES = 8
WIDE_REGISTERS = "+avx512f" in (vars(config)["CPU_FEATURES"] or get_host_cpu_features())
"""Whether eight values of lanes fit in the registers, with room to spare."""
Lanes = Any
"""In annotations. It exists only inside kernels."""


class _Vector(types.Type):
    pass


_NUMBERS, _MASK = _Vector("lanes"), _Vector("mask")
_HELD = {_NUMBERS: ir.VectorType(ir.DoubleType(), LANES), _MASK: ir.VectorType(ir.IntType(1), LANES)}
register_model(_Vector)(lambda manager, kind: models.PrimitiveModel(manager, kind, _HELD[kind]))


def _joined(builder: Any, values: list[Any]) -> Any:
    vector = _HELD[_NUMBERS](ir.Undefined)
    for lane, value in enumerate(values):
        vector = builder.insert_element(vector, value, ir.IntType(32)(lane))
    return vector


def _from_number(context: Any, builder: Any, given: Any, wanted: Any, value: Any) -> Any:
    return _joined(builder, [context.cast(builder, value, given, types.float64)] * LANES)


imputils.lower_cast(types.Number, _NUMBERS)(_from_number)


def _llvm(builder: Any, name: str, result: Any, *values: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}"), values)


def _overload(function: Callable[..., Any], signature: Any, emit: Callable[..., Any]) -> None:
    """Give one of Python's operators its meaning for lanes or masks."""

    class Template(AbstractTemplate):
        def generic(self, arguments: Any, keywords: Any) -> Any:
            return signature if signature.args[0] in arguments else None

    infer_global(function)(Template)
    imputils.lower_builtin(function, *signature.args)(lambda context, builder, _, values: emit(builder, *values))


def _arithmetic(instruction: str) -> Callable[..., Any]:
    return lambda builder, a, b: getattr(builder, instruction)(a, b, flags=["contract"])


def _comparison(symbol: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.fcmp_ordered(symbol, a, b)


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    for _operator in (getattr(operator, _name), getattr(operator, f"i{_name}")):
        _overload(_operator, _NUMBERS(_NUMBERS, _NUMBERS), _arithmetic(_instruction))
for _name, _symbol in {"lt": "<", "le": "<=", "gt": ">", "eq": "==", "ne": "!="}.items():
    _overload(getattr(operator, _name), _MASK(_NUMBERS, _NUMBERS), _comparison(_symbol))
_overload(operator.and_, _MASK(_MASK, _MASK), ir.IRBuilder.and_)
_overload(operator.or_, _MASK(_MASK, _MASK), ir.IRBuilder.or_)
_overload(abs, _NUMBERS(_NUMBERS), lambda builder, a: _llvm(builder, f"fabs.v{LANES}f64", a.type, a))


def _function(definition: Callable[..., Any]) -> Any:
    return intrinsic(definition)


@_function
def spread(typing: Any, number: Any) -> Any:
    """The number in every lane."""
    return _NUMBERS(_NUMBERS), lambda context, builder, _, values: values[0]


@_function
def root(typing: Any, lanes: Any) -> Any:
    return _NUMBERS(_NUMBERS), lambda context, builder, _, v: _llvm(builder, f"sqrt.v{LANES}f64", v[0].type, v[0])


@_function
def where(typing: Any, mask: Any, yes: Any, no: Any) -> Any:
    return _NUMBERS(_MASK, _NUMBERS, _NUMBERS), lambda context, builder, _, values: builder.select(*values)


@_function
def anywhere(typing: Any, mask: Any) -> Any:
    name = f"vector.reduce.or.v{LANES}i1"
    return types.boolean(_MASK), lambda context, builder, _, values: _llvm(builder, name, ir.IntType(1), values[0])


@_function
def total(typing: Any, lanes: Any) -> Any:
    """The sum of the lanes, in pairs."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        parts = [builder.extract_element(values[0], ir.IntType(32)(lane)) for lane in range(LANES)]
        while len(parts) > 1:
            parts = [builder.fadd(a, b) for a, b in zip(parts[::2], parts[1::2], strict=True)]
        return parts[0]

    return types.float64(_NUMBERS), emit


def _address(context: Any, builder: Any, kind: Any, array: Any, index: list[Any]) -> Any:
    return cgutils.get_item_pointer(context, builder, kind, context.make_array(kind)(context, builder, array), index)


def _are_rows(matrix: Any) -> bool:
    return (matrix.dtype, matrix.ndim, matrix.layout) == (types.float64, 2, "C")


def _place(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    first = _address(context, builder, signature.args[0], values[0], list(values[1:3]))
    return builder.bitcast(first, _HELD[_NUMBERS].as_pointer())


@_function
def load(typing: Any, matrix: Any, row: Any, column: Any) -> Any:
    """matrix[row, column : column + LANES]."""
    signature = _NUMBERS(matrix, types.intp, types.intp)
    return (signature, lambda *call: call[1].load(_place(*call), align=8)) if _are_rows(matrix) else None


@_function
def store(typing: Any, matrix: Any, row: Any, column: Any, lanes: Any) -> Any:
    """matrix[row, column : column + LANES] = lanes."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[3], _place(context, builder, signature, values), align=8)

    return (types.void(matrix, types.intp, types.intp, _NUMBERS), emit) if _are_rows(matrix) else None


@_function
def item(typing: Any, matrix: Any, row: Any, column: Any) -> Any:
    """matrix[row, column], without the test for a negative index that would slow an inner loop."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, matrix, values[0], list(values[1:])))

    return matrix.dtype(matrix, types.intp, types.intp), emit


@_function
def gather(typing: Any, matrix: Any, rows: Any, column: Any) -> Any:
    """matrix[rows, column], for a tuple of LANES rows."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        places = [[row, values[2]] for row in cgutils.unpack_tuple(builder, values[1])]
        return _joined(builder, [builder.load(_address(context, builder, matrix, values[0], at)) for at in places])

    return (_NUMBERS(matrix, types.UniTuple(types.intp, LANES), types.intp), emit) if _are_rows(matrix) else None
