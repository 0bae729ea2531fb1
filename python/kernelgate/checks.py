"""Notes what a case checks, for `kernelgate pr` to compare. checks.proto describes the record."""

from __future__ import annotations

import dataclasses
import math
import os
import sys
from collections.abc import Callable, Sequence
from types import FrameType
from typing import Any

import torch

from kernelgate import binding, bounds, ties
from kernelgate.arguments import Argument, Role
from kernelgate.case import Case
from kernelgate.devices import Device
from kernelgate.reference import Inputs, Reference

Record = dict[str, Any]

# The core makes the inputs, so a few values tell whether two are the same.
INPUT_SAMPLES = 8
SAMPLES = 64
# A change to any other element shows in one of this many sums.
SUMS = 192
_ROLES = {Role.IN: "IN", Role.OUT: "OUT", Role.INOUT: "IN_OUT"}


@dataclasses.dataclass
class Recorded:
    """A case's record in another tree, which may be empty, and its own once that is made."""

    like: Record
    own: Record | None = None


def _numbers(values: torch.Tensor | Sequence[float]) -> list[float | str]:
    """The JSON of a proto has what is not finite as a string."""
    names = {"inf": "Infinity", "-inf": "-Infinity", "nan": "NaN"}
    listed = values.tolist() if isinstance(values, torch.Tensor) else values
    return [names.get(str(each), each) for each in listed]


def _summarize(values: torch.Tensor, limits: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Returns some of the values and some sums of them all, with the limits of their errors."""
    if (count := len(values)) <= SAMPLES + SUMS:
        return values, limits
    generator = torch.Generator().manual_seed(0)
    places = torch.randint(count, [SAMPLES], generator=generator, device="cpu")
    # With random signs, a sum has the size of one element, and so has its error.
    signs = 2 * torch.randint(2, [count], generator=generator, dtype=torch.int8, device="cpu") - 1
    # The square of a mask's value would overflow, and the value would hide all others.
    usual = values.abs() < torch.finfo(torch.float16).max ** 4

    def parts(terms: torch.Tensor) -> torch.Tensor:
        padded = torch.nn.functional.pad(torch.where(usual, terms, 0), (0, -count % SUMS))
        return padded.view(SUMS, -1) / math.sqrt(count / SUMS)

    return (
        torch.cat([values[places], parts(values * signs).sum(1)]),
        torch.cat([limits[places], parts(limits).norm(dim=1)]),
    )


def _sample_input(tensor: torch.Tensor) -> Record:
    return {"values": _numbers(tensor.flatten()[:INPUT_SAMPLES].cpu().double())}


def _sample_output(bound: bounds.Bound) -> Record:
    values, limits = _summarize(bound.values.flatten(), bound.limits().flatten())
    return {"values": _numbers(values), "bounds": _numbers(limits)}


def _layout(tensor: Argument) -> str:
    text = f"{tensor.dtype} {list(tensor.shape)}".removeprefix("torch.")
    if tensor.strides != torch.empty(tensor.shape, device="meta").stride():
        text += f" with strides {list(tensor.strides)}"
    return text + (f" misaligned by {tensor.misalign}" if tensor.misalign else "")


def _range_of(argument: Argument) -> tuple[float, float]:
    """A float with no range gets values of every size."""
    if argument.range is None and argument.is_input and argument.dtype.is_floating_point:
        return -math.inf, math.inf
    return argument.range or (0, 0)


def _describe(name: str, tensor: Argument) -> Record:
    low, high = _numbers(_range_of(tensor))
    return {
        "name": name,
        "role": _ROLES[tensor.role],
        "description": f"{name}: {_layout(tensor)}",
        "layout": _layout(tensor),
        "epsilon": torch.finfo(tensor.dtype).eps if tensor.dtype.is_floating_point else 0,
        "low": low,
        "high": high,
    }


class RecordedCase(Case):
    """Runs the reference in each pass, and never the op.

    Inputs get the values that they had in the record `like`, even if they have moved among the
    arguments or have a wider range.
    """

    def __init__(
        self,
        core: binding.Core,
        device: Device,
        op: Callable[..., object],
        arguments: Sequence[object],
        reference: Reference,
        like: Record,
    ) -> None:
        super().__init__(core, device, op, arguments, reference)
        self._in_order_given = list(self._names)
        self._ranges: dict[Argument, tuple[float, float]] = {}
        self._passes: list[Record] = []
        self._files: set[str] = set()
        # The core draws a tensor's values by its position, which an output must not take.
        left = list(self._names)
        matched = [match for each in like.get("tensors", []) if (match := self._take(each, left))]
        in_order = sorted([*matched, *left], key=lambda each: not each.is_input)
        self._names = {each: self._names[each] for each in in_order}

    def _take(self, earlier: Record, left: list[Argument]) -> Argument | None:
        """Removes the argument that stands for that tensor, and gives it the same name."""
        wanted = (earlier["role"], earlier["layout"])
        alike = [each for each in left if (_ROLES.get(each.role), _layout(each)) == wanted]
        if not alike:
            return None
        match = next((each for each in alike if self._names[each] == earlier["name"]), alike[0])
        left.remove(match)
        self._names[match] = earlier["name"]
        low, high = float(earlier["low"]), float(earlier["high"])
        own_low, own_high = _range_of(match)
        if own_low <= low < high <= own_high and math.isfinite(low):
            self._ranges[match] = (low, high)
        return match

    def _for_core(self, argument: Argument) -> binding.Tensor:
        like = dataclasses.replace(argument, range=self._ranges.get(argument, argument.range))
        return like.for_core(self._names[argument])

    def _inputs(self) -> Inputs:
        inputs = super()._inputs()
        return {each: inputs[each] for each in self._in_order_given if each in inputs}

    def _note_file(self, frame: FrameType, *_: object) -> None:
        self._files.add(frame.f_code.co_filename)

    def _describe_results(self) -> None:
        earlier = sys.getprofile()
        sys.setprofile(self._note_file)
        try:
            super()._describe_results()
        finally:
            sys.setprofile(earlier)

    def _checked(self) -> list[Argument]:
        return [each for each in self._names if each.role != Role.WORKSPACE]

    def _record_pass(self, name: bytes) -> None:
        inputs, checked, tolerance = self._inputs(), self._checked(), self._reference.tolerance
        outputs = [each for each in [*self._in_order_given, *self._returned] if each.is_output]
        with ties.StableOrderings():
            expected = self._reference.expect(inputs, None)
        kind: Record = {"measured_bounds": True}
        if tolerance is not None:
            kind = {"tolerance": dict(zip(("absolute", "relative"), _numbers(tolerance)))}
        self._passes.append(
            {
                "name": name.decode(errors="replace"),
                "inputs": [
                    _sample_input(inputs[each]) if each.is_input else {} for each in checked
                ],
                "references": [
                    {"tensor": checked.index(output), **kind, **_sample_output(bound)}
                    for output, bound in zip(outputs, expected)
                ],
            }
        )

    def record(self, settings: binding.Case) -> Record:
        __tracebackhide__ = True
        self.run("record", settings)
        checked = self._checked()
        size = sum(math.prod(each.stored_shape()) * each.dtype.itemsize for each in checked)
        return {
            "tensors": [_describe(self._names[each], each) for each in checked],
            "bytes": size if settings.bytes < 0 else settings.bytes,
            "flops": settings.flops,
            "deterministic": bool(settings.deterministic),
            "random": self._passes[0],
            "stress": self._passes[1:],
            "files": sorted(filter(os.path.isfile, self._files)),
        }
