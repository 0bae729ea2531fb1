"""One case of an op, as the callbacks with which the C++ core drives it."""

from __future__ import annotations

import functools
import gc
import inspect
import sys
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.utils._pytree import tree_leaves, tree_map

from kernelgate import binding
from kernelgate.arguments import Argument, Role
from kernelgate.bounds import Bound
from kernelgate.devices import Device
from kernelgate.errors import CouldNotJudge, WrongResult
from kernelgate.launches import launches_in
from kernelgate.reference import Inputs, Reference
from kernelgate.summed_errors import SummedErrors

ALIGNMENT = 256
POISON = 0xFF


def _name_arguments(op: Callable[..., object], arguments: Sequence[object]) -> dict[Argument, str]:
    try:
        parameters = inspect.signature(op).parameters.values()
        names = [each.name for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD]
    except (TypeError, ValueError):  # Built-in functions have no signature.
        names = []
    named: dict[Argument, str] = {}
    for position, argument in enumerate(arguments):
        name = names[position] if position < len(names) else f"argument{position}"
        for number, leaf in enumerate(tree_leaves(argument)):
            if isinstance(leaf, Argument):
                named.setdefault(leaf, name if leaf is argument else f"{name}.{number}")
    return named


def _describe(tensor: torch.Tensor | Argument) -> str:
    return f"{tensor.dtype} of shape {tuple(tensor.shape)}"


class Case:
    def __init__(
        self,
        core: binding.Core,
        device: Device,
        op: Callable[..., object],
        arguments: Sequence[object],
        reference: Reference,
    ) -> None:
        self._core = core
        self._device = device
        self._op = op
        self._arguments = list(arguments)
        self._reference = reference
        self._stream = device.stream()
        # These are in the core's order. Those that the op returns come last.
        self._names = _name_arguments(op, arguments)
        self._returned: list[Argument] = []
        self._blocks: dict[int, torch.Tensor] = {}
        self._tensors: dict[Argument, torch.Tensor] = {}
        self._bound_arguments: list[object] = []
        self._result: object = None
        self._expected: list[Bound] = []
        self._summed: list[SummedErrors] = []
        self._launches: object = None
        self._exception: BaseException | None = None

    def run(self, function: str, settings: binding.Case) -> None:
        """`function` is the core's "test", "measure" or "record"."""
        __tracebackhide__ = True
        if not any(each.is_input for each in self._names):
            raise CouldNotJudge(
                "no argument is a kernelgate.input or kernelgate.inout, so the inputs would never "
                "change, and an op that remembers its result would pass"
            )
        self._core.call("clear_tensors")
        for argument in self._names:
            self._core.call("add_tensor", self._for_core(argument))
        settings.stream = self._stream
        for name, prototype in binding.CALLBACKS.items():
            if name in ("delay_other_streams", "synchronize"):
                if self._device.has_streams:
                    setattr(settings, name, prototype(self._guard(getattr(self._device, name))))
            elif hasattr(self, "_" + name):
                setattr(settings, name, prototype(self._guard(getattr(self, "_" + name))))

        failure: BaseException | None = None
        usual_hook = sys.unraisablehook
        sys.unraisablehook = functools.partial(self._keep_interrupt, usual_hook)
        try:
            with self._device.made_current():
                self._core.require(function, settings)
        except (WrongResult, CouldNotJudge) as error:
            failure = error
            if "GB/s is above the device's peak" in str(error):
                failure = WrongResult(f"{error}. If the op skips part of a tensor, give bytes=")
        finally:
            sys.unraisablehook = usual_hook
        failure = self._exception or failure
        self._tensors, self._blocks, self._bound_arguments = {}, {}, []
        self._result, self._expected, self._summed = None, [], []
        # A changed constant explains a wrong output. After a fault, the device cannot be asked.
        if failure is None or isinstance(failure, WrongResult):
            self._reference.check_constants()
        if failure is not None:
            raise failure

    def _for_core(self, argument: Argument) -> binding.Tensor:
        return argument.for_core(self._names[argument])

    def _keep_interrupt(self, usual_hook: Callable[[Any], object], unraisable: Any) -> None:
        """A signal that arrives in C++ raises as the next callback starts, before its `try`."""
        if isinstance(unraisable.exc_value, Exception):
            usual_hook(unraisable)
        else:
            self._exception = self._exception or unraisable.exc_value

    def _guard(self, callback: Callable[..., None]) -> Callable[..., bool]:
        """An exception cannot pass through C++, so the first is kept, and ends the case."""

        def guarded(*arguments: object) -> bool:
            __tracebackhide__ = True
            try:
                if self._exception is None:
                    callback(*arguments)
            except BaseException as exception:  # noqa: BLE001
                self._exception = exception
            return self._exception is None

        return guarded

    def _inputs(self) -> Inputs:
        inputs = {}
        for number, argument in enumerate(self._names):
            if argument.is_input:
                inputs[argument] = self._device.empty(argument.stored_shape(), argument.dtype)
                self._core.require("fill", number, inputs[argument].data_ptr())
        return inputs

    def _outputs(self) -> list[Argument]:
        return [each for each in self._names if each.is_output]

    def _describe_results(self) -> None:
        results = self._reference.outputs(self._inputs())[len(self._outputs()) :]
        for number, result in enumerate(results):
            argument = Argument.create(Role.OUT, result.shape, result.dtype)
            self._names[argument] = f"result{number}" if len(results) > 1 else "result"
            self._returned.append(argument)
            self._core.call("add_tensor", self._for_core(argument))

    def _allocate(self, size: int, memory: Any) -> None:
        block = self._device.empty([size + ALIGNMENT], torch.uint8)
        memory[0] = block.data_ptr() + -block.data_ptr() % ALIGNMENT
        self._blocks[memory[0]] = block

    def _release(self, memory: int) -> None:
        del self._blocks[memory]
        self._tensors, self._bound_arguments = {}, []

    def _bind(self, starts: Any) -> None:
        for number, argument in enumerate(self._names):
            start = starts[number]
            block = self._blocks[max(each for each in self._blocks if each <= start)]
            offset = (start - block.data_ptr()) // argument.dtype.itemsize
            self._tensors[argument] = self._device.empty([0], argument.dtype).set_(
                block.untyped_storage(), offset, argument.shape, argument.strides
            )
        self._bound_arguments = tree_map(
            lambda leaf: self._tensors[leaf] if isinstance(leaf, Argument) else leaf,
            self._arguments,
        )

    def _call(self) -> None:
        __tracebackhide__ = True
        self._result = None
        self._result = self._op(*self._bound_arguments)

    def _collect(self) -> None:
        __tracebackhide__ = True
        if self._device.stream() != self._stream:
            raise WrongResult("the op returned with another stream as PyTorch's current one")
        self._copy_results()
        self._result = None
        # The allocator gives the same blocks to the next call, which must not find results there.
        blocks = [
            self._device.empty([self._tensors[each].nbytes], torch.uint8) for each in self._returned
        ]
        for block in blocks:
            block.fill_(POISON)

    def _is_new_tensor(self, value: object) -> bool:
        """An op may also return a view of an argument, or a handle such as Triton's kernel."""
        return isinstance(value, torch.Tensor) and all(
            value.untyped_storage().data_ptr() != block.data_ptr()
            for block in self._blocks.values()
        )

    def _copy_results(self) -> None:
        __tracebackhide__ = True
        results = [each for each in tree_leaves(self._result) if each is not None]
        # Many ops also return the outputs that they were given.
        given = {id(self._tensors[each]) for each in self._outputs()}
        results = [each for each in results if id(each) not in given]
        if len(results) != len(self._returned):
            results = [each for each in results if self._is_new_tensor(each)]
        if len(results) != len(self._returned):
            raise WrongResult(
                f"the op returns {len(results)} new tensor(s), where the reference has "
                f"{len(self._returned)} beyond the outputs among the arguments"
            )
        for argument, result in zip(self._returned, results):
            name, target = self._names[argument], self._tensors[argument]
            if type(result) is not torch.Tensor:
                raise WrongResult(
                    f"{name} is a {type(result).__name__}, not a plain torch.Tensor, and so could "
                    "put off its work until it is read"
                )
            if (_describe(result), result.device) != (_describe(target), target.device):
                raise WrongResult(
                    f"{name} is {_describe(result)} on {result.device}, but the reference's is "
                    f"{_describe(target)} on {target.device}"
                )
            target.copy_(result.detach())

    def _call_with_meter(self, peak: Any, kept: Any) -> None:
        def call() -> None:
            self._call()
            self._result = None
            gc.collect()

        gc.collect()
        most, kept[0] = self._device.meter(call)
        peak[0] = max(0, most - sum(self._tensors[each].nbytes for each in self._returned))

    def _call_with_trace(self, launches: Any, count: Any) -> None:
        found = launches_in(self._device.trace(self._call))
        self._launches = launches[0] = (binding.Launch * len(found))(*found)
        count[0] = len(found)

    def _written(self) -> dict[str, torch.Tensor]:
        return {self._names[each]: self._tensors[each] for each in self._outputs()}

    def _sum_errors(self, wants_more: Any) -> None:
        __tracebackhide__ = True
        got = self._written()
        if self._reference.derives_bounds:
            self._summed = self._summed or [
                SummedErrors(name, each.dtype) for name, each in got.items()
            ]
            inputs, stepwise = self._inputs(), self._reference.stepwise_output
            runs = zip(*self._reference.runs(inputs, got))
            for number, (summed, output, run) in enumerate(zip(self._summed, got.values(), runs)):
                if summed.wants_more:
                    summed.add(
                        output, run, functools.partial(stepwise, inputs, number, output.dtype)
                    )
        wants_more[0] = any(each.wants_more for each in self._summed)
        while self._summed and not wants_more[0]:
            self._summed.pop(0).judge()

    def _expect(self, outputs: Any) -> None:
        self._expected = []
        self._expected = self._reference.expect(self._inputs(), self._written())
        for number, bound in enumerate(self._expected):
            outputs[number] = binding.Expected(
                bound.values.data_ptr(), bound.relative, bound.absolute.data_ptr()
            )
