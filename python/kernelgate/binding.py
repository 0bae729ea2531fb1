"""Loads the C++ core. This file mirrors python/binding/c_api.h, which has the comments."""

from __future__ import annotations

import ctypes
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_double, c_int, c_int64, c_uint64, c_void_p
from typing import Any

from kernelgate.command import NATIVE
from kernelgate.errors import CouldNotJudge, Status, WrongResult


class Options(ctypes.Structure):
    _fields_ = (
        ("ordinal", c_int),
        ("isa", c_char_p),
        ("threads", c_int),
        ("framework", c_char_p),
        ("tag", c_char_p),
        ("seed", c_uint64),
        ("timeout_seconds", c_double),
        ("terminal", c_int),
    )


class Tensor(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p),
        ("type", c_char_p),
        ("role", c_int),
        ("rank", c_int),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("range", POINTER(c_double)),
        ("misalign", c_int64),
    )


class Expected(ctypes.Structure):
    _fields_ = (("values", c_void_p), ("relative", c_double), ("absolute", c_void_p))


class Launch(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p),
        ("is_kernel", c_int),
        ("grid", ctypes.c_uint32 * 3),
        ("block", ctypes.c_uint32 * 3),
        ("shared_bytes", ctypes.c_uint32),
        ("registers", ctypes.c_uint32),
    )


CALLBACKS: dict[str, Any] = {
    "describe_results": CFUNCTYPE(c_int),
    "allocate": CFUNCTYPE(c_int, c_int64, POINTER(c_void_p)),
    "release": CFUNCTYPE(c_int, c_void_p),
    "bind": CFUNCTYPE(c_int, POINTER(c_void_p)),
    "call": CFUNCTYPE(c_int),
    "collect": CFUNCTYPE(c_int),
    "call_with_meter": CFUNCTYPE(c_int, POINTER(c_int64), POINTER(c_int64)),
    "expect": CFUNCTYPE(c_int, POINTER(Expected)),
    "sum_errors": CFUNCTYPE(c_int, POINTER(c_int)),
    "call_with_trace": CFUNCTYPE(c_int, POINTER(POINTER(Launch)), POINTER(c_int)),
    "record_pass": CFUNCTYPE(c_int, c_char_p),
    "delay_other_streams": CFUNCTYPE(c_int),
    "synchronize": CFUNCTYPE(c_int),
}


class Case(ctypes.Structure):
    _fields_ = (
        ("id", c_char_p),
        ("stream", c_void_p),
        ("hot", c_int),
        ("deterministic", c_int),
        ("special_values", c_int),
        ("flops", c_double),
        ("bytes", c_double),
        *CALLBACKS.items(),
    )


# Each has its result, then its parameters.
_FUNCTIONS: dict[str, tuple[Any, ...]] = {
    "message": (c_char_p,),
    "open": (c_int, POINTER(Options)),
    "device_key": (c_char_p,),
    "clear_tensors": (None,),
    "add_tensor": (None, POINTER(Tensor)),
    "fill": (c_int, c_int, c_void_p),
    "test": (c_int, POINTER(Case)),
    "record": (c_int, POINTER(Case)),
    "add_case": (None, c_char_p, c_char_p),
    "select": (c_int, c_char_p, c_char_p, c_char_p),
    "is_selected": (c_int, c_char_p),
    "write_plan": (c_int, c_char_p),
    "begin_results": (c_int, c_char_p, c_int),
    "begin_case": (None, c_char_p),
    "measure": (c_int, POINTER(Case)),
    "end_case": (None, c_int, c_char_p),
    "end_results": (c_int,),
}


class Core:
    def __init__(self, backend: str) -> None:
        path = NATIVE / "lib" / "kernelgate" / f"binding_{backend}.so"
        if not path.exists():
            raise CouldNotJudge(
                f"this build of kernelgate has no {backend} back end: "
                "build the wheel on a host that has such a device"
            )
        try:
            self._library = ctypes.CDLL(str(path))
        except OSError as error:
            raise CouldNotJudge(f"the {backend} back end does not load: {error}") from error
        for name, (result, *parameters) in _FUNCTIONS.items():
            function = getattr(self._library, "kg_" + name)
            function.restype, function.argtypes = result, parameters

    def call(self, name: str, *arguments: object) -> Any:
        encoded = [
            each.encode(errors="surrogateescape") if isinstance(each, str) else each
            for each in arguments
        ]
        result = getattr(self._library, "kg_" + name)(*encoded)
        return result.decode(errors="replace") if isinstance(result, bytes) else result

    def require(self, name: str, *arguments: object) -> None:
        """Calls a function that returns a status, and raises its failure."""
        __tracebackhide__ = True
        status = Status(self.call(name, *arguments))
        if status == Status.WRONG:
            raise WrongResult(self.call("message"))
        if status != Status.OK:
            raise CouldNotJudge(self.call("message"), status)
