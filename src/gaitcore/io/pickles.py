"""Read NumPy arrays from a pickle without unpickling it, and write one that old NumPy releases load.

A pickle is a program. The reader interprets only the instructions that build numbers, strings, tuples and
lists, and records each call instead of making it. An array is then built from the recorded arguments, so
nothing that a file names is imported or run, NumPy's own hooks included.
"""

import io
import pickle
import pickletools
import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from gaitcore.io.files import FileError, StrPath, read_bytes

# A list of 60,000 separate frames. One array, however long, takes 70 instructions.
MAX_INSTRUCTIONS = 1_500_000

ARRAY_NAMES = re.compile(
    r"numpy (ndarray|dtype)|numpy\._?core\.(multiarray _reconstruct|numeric _frombuffer)|_codecs encode"
)
LITERALS = frozenset(
    {"INT", "LONG", "LONG1", "BININT", "BININT1", "BININT2", "NONE", "UNICODE", "BINUNICODE", "BINUNICODE8"}
    | {"SHORT_BINUNICODE", "BINSTRING", "SHORT_BINSTRING", "BINBYTES", "BINBYTES8", "SHORT_BINBYTES"}
    | {"BYTEARRAY8"}
)


@dataclass(slots=True, repr=False, eq=False)
class Call:
    """A call that the pickle asked for, and the state that it then gave to the result."""

    function: str
    args: tuple[Any, ...]
    state: Any = None


class _Uncopied(io.BytesIO):
    """A pickle's bytes as a file. A long read gives a view, so that an array's pixels are not copied."""

    def __init__(self, data: bytes) -> None:
        super().__init__(data)
        self._view = memoryview(data)

    def read(self, size: Any = -1) -> Any:
        if size < 4096:
            return io.BytesIO.read(self, size)
        view = self._view[self.tell() :][:size]
        self.seek(len(view), io.SEEK_CUR)
        return view


def load_pickle(path: StrPath) -> np.ndarray | list[np.ndarray]:
    """The array, or the list of arrays, that a pickle file holds. Raises FileError for anything else."""
    data = read_bytes(path)
    try:
        value = _interpret(data)
        if not isinstance(value, list | tuple):
            return _array(value)
        arrays = {item: _array(item) for item in dict.fromkeys(map(_call, value))}
        return [arrays[item] for item in value]
    except (ValueError, TypeError, LookupError, OverflowError) as error:
        raise FileError(
            f"{path}: not a whole pickle of NumPy arrays ({error!s:.120}); "
            "copy it again, or save the masks with numpy.save"
        ) from None


def dump(array: np.ndarray) -> bytes:
    """Pickle an array of numbers so that NumPy 1 loads it, as well as NumPy 2.

    NumPy 2 names its module `numpy._core`, which releases before 1.26.1 lack. It still loads the old name.

    Examples
    --------
    >>> pickle.loads(dump(np.arange(3)))
    array([0, 1, 2])
    """
    # Protocol 3 stores no length with a module's name, which comes before the array's bytes.
    return pickle.dumps(np.asarray(array), 3).replace(b"numpy._core.", b"numpy.core.", 1)


def _interpret(data: bytes) -> Any:
    """What the pickle would build, with a Call in place of each call's result."""
    stack: list[Any] = []
    marks: list[int] = []
    memo: dict[int, Any] = {}

    def take(start: int) -> tuple[Any, ...]:
        items = tuple(stack[start:])
        del stack[start:]
        return items

    arg: Any
    for _, (opcode, arg, _) in zip(
        range(MAX_INSTRUCTIONS), pickletools.genops(_Uncopied(data)), strict=False
    ):
        match opcode.name:
            case "MEMOIZE":
                memo[len(memo)] = stack[-1]
            case name if name in LITERALS:
                stack.append(arg)
            case "MARK":
                marks.append(len(stack))
            case "TUPLE":
                stack.append(take(marks.pop()))
            case "TUPLE1" | "TUPLE2" | "TUPLE3":
                stack.append(take(-int(opcode.name[-1])))
            case "STACK_GLOBAL" | "GLOBAL":
                stack.append(_function(arg or " ".join(take(-2))))
            case "REDUCE":
                stack.append(Call(*take(-2)))
            case "BUILD":
                state = stack.pop()
                _call(stack[-1]).state = state
            case "NEWTRUE" | "NEWFALSE":
                stack.append(opcode.name == "NEWTRUE")
            case "PUT" | "BINPUT" | "LONG_BINPUT":
                memo[arg] = stack[-1]
            case "GET" | "BINGET" | "LONG_BINGET":
                stack.append(memo[arg])
            case "EMPTY_LIST" | "LIST":
                stack.append([] if opcode.name == "EMPTY_LIST" else list(take(marks.pop())))
            case "APPEND" | "APPENDS":
                items = take(-1 if opcode.name == "APPEND" else marks.pop())
                list.extend(stack[-1], items)
            case "PROTO" | "FRAME" | "READONLY_BUFFER":
                pass
            case "STOP":
                return stack.pop()
            case name:
                raise ValueError(f"it holds other things, built by {name}")
    raise ValueError(f"it is over the limit of {MAX_INSTRUCTIONS:,} instructions")


def _function(name: str) -> str:
    if not ARRAY_NAMES.fullmatch(name):
        raise ValueError(f"it would run {name.replace(' ', '.')}, and gaitcore runs no code from a file")
    return name.rpartition(" ")[2]


def _call(value: Any) -> Call:
    if not isinstance(value, Call):
        raise ValueError(f"it holds a {type(value).__name__} where an array should be")
    return value


def _array(value: Any) -> np.ndarray:
    call = _call(value)
    if call.function == "_frombuffer":  # protocol 5
        data, dtype, shape, order, *axes = call.args
    else:
        _, shape, dtype, fortran, data = call.state
        order, axes = "F" if fortran else "C", []
    code = _call(dtype).args[0]
    if not isinstance(code, str) or not re.fullmatch(r"[buif][1248]", code):
        raise ValueError("its array does not hold plain numbers")
    if isinstance(data, Call):  # protocols up to 2 spell bytes as text
        data = data.args[0]
    if isinstance(data, str):
        data = data.encode("latin-1")
    flat = np.frombuffer(data, (">" if dtype.state[1] == ">" else "<") + code)
    return flat.reshape(shape).transpose(*axes) if axes else flat.reshape(shape, order=order)
