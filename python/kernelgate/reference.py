"""Runs an op's reference, on copies of the inputs."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.utils._pytree import tree_leaves, tree_map

from kernelgate import bounds, ties
from kernelgate.arguments import Argument, Role
from kernelgate.errors import CouldNotJudge, WrongResult

Inputs = dict[Argument, torch.Tensor]


def _bytes_of(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.detach().clone(memory_format=torch.contiguous_format).view(-1).view(torch.uint8)


def _keeps_8_bits(outputs: list[torch.Tensor]) -> bool:
    """The comparison itself allows for the rounding of an 8-bit output."""
    return not any(bounds.is_8_bit_float(each.dtype) for each in outputs)


class Reference:
    def __init__(
        self,
        function: Callable[..., object],
        arguments: Sequence[object],
        tolerance: tuple[float, float] | None,
    ) -> None:
        self._function = function
        self.tolerance = tolerance
        self._arguments = [
            each for each in arguments if not isinstance(each, Argument) or each.is_input
        ]
        # The op gets the user's own tensors, and might change them.
        self._constants = {
            id(each): (each, each.detach().clone())
            for each in tree_leaves(list(arguments))
            if isinstance(each, torch.Tensor)
        }

    def check_constants(self) -> None:
        for given, original in self._constants.values():
            if not torch.equal(_bytes_of(given), _bytes_of(original)):
                raise WrongResult(
                    f"the op wrote to a tensor of shape {tuple(original.shape)} that it was given "
                    "as it is; make an output with kernelgate.output, inout or workspace"
                )

    def outputs(self, inputs: Inputs, widen: bool = False) -> list[torch.Tensor]:
        """Returns the op's outputs in order: those among its arguments, then those it returns."""
        copies = {
            argument: values.to(
                torch.float64 if widen and values.is_floating_point() else values.dtype, copy=True
            ).expand(argument.shape)
            for argument, values in inputs.items()
        }

        def substitute(leaf: Any) -> Any:
            if isinstance(leaf, Argument):
                return copies.get(leaf)
            return self._constants[id(leaf)][1].clone() if isinstance(leaf, torch.Tensor) else leaf

        result = self._function(*tree_map(substitute, self._arguments))
        if result is None:
            result = [values for each, values in copies.items() if each.role == Role.INOUT]
        outputs = [each for each in tree_leaves(result) if each is not None]
        if not outputs or not all(isinstance(each, torch.Tensor) for each in outputs):
            raise CouldNotJudge(f"the reference must return one or more tensors, not {result!r}")
        # A reference may return a buffer that its next call overwrites.
        return [each.detach().clone() for each in outputs]

    @property
    def derives_bounds(self) -> bool:
        return self.tolerance is None

    def expect(self, inputs: Inputs, got: dict[str, torch.Tensor] | None) -> list[bounds.Bound]:
        """`got` has the op's outputs by name, if it was called."""
        if self.tolerance is not None:
            own, _ = self._own_outputs(inputs, got)
            return [bounds.given_bound(each, *self.tolerance).on_host() for each in own]
        draws = [self.runs(inputs, got)]
        if any(0 < each.numel() < bounds.FEW_ELEMENTS for each in draws[0][0]):
            generator = torch.Generator().manual_seed(0)
            for _ in range(bounds.MORE_DRAWS):
                others = {each: _resample(values, generator) for each, values in inputs.items()}
                draws.append(self.runs(others, None))
        # A draw that was not nudged has no ties, so its last run stands for the missing ones.
        runs = [
            [draw[min(number, len(draw) - 1)] for draw in draws]
            for number in range(max(map(len, draws)))
        ]
        derived = [bounds.derive_bound(*output) for output in zip(*(zip(*run) for run in runs))]
        for number, output in enumerate((got or {}).values()):
            if not bounds.is_16_bit_float(output.dtype):
                continue
            if 1 < derived[number].excess(output) <= bounds.MAX_STEPWISE_GROWTH:
                stepwise = self.stepwise_output(inputs, number, output.dtype)
                derived[number] = derived[number].allowing_steps(output, stepwise)
        return [each.on_host() for each in derived]

    def stepwise_output(self, inputs: Inputs, number: int, dtype: torch.dtype) -> torch.Tensor:
        # A reference that cannot bear the rounding, as of its indices, gets no allowance for it.
        with contextlib.suppress(Exception), bounds.Stepwise(dtype):
            return self.outputs(inputs)[number]
        return self.outputs(inputs)[number]

    def runs(self, inputs: Inputs, got: dict[str, torch.Tensor] | None) -> list[list[torch.Tensor]]:
        """Returns the outputs of each run that bounds.derive_bound takes."""
        own, chosen = self._own_outputs(inputs, got)
        runs = [own]
        for nudge in (0, -bounds.NEAR_TIE, bounds.NEAR_TIE):
            mode = bounds.Float64(_keeps_8_bits(own), nudge)
            runs.append(self._exact_outputs(mode, ties.Orderings(chosen), inputs, own))
            if not mode.nudged:
                break
        return runs

    def _own_outputs(
        self, inputs: Inputs, got: dict[str, torch.Tensor] | None
    ) -> tuple[list[torch.Tensor], dict[int, torch.Tensor]]:
        """Also returns the indices with which its orderings break ties as `got` does."""
        own = self.outputs(inputs)
        if got is not None:
            found = [tuple(each.shape) for each in own]
            shapes = {name: tuple(each.shape) for name, each in got.items()}
            if found != list(shapes.values()):
                raise CouldNotJudge(
                    f"the reference returns the shapes {found} for the outputs {shapes}"
                )
        if all(each.is_floating_point() for each in own):
            return own, {}
        with ties.Orderings() as orderings:
            own = self.outputs(inputs)
        exact = orderings
        if orderings.seen and self.derives_bounds:
            exact = ties.Orderings()
            self._exact_outputs(bounds.Float64(_keeps_8_bits(own)), exact, inputs, own)
        chosen = ties.choose_indices(orderings, exact, own, list(got.values()) if got else own)
        if chosen:
            with ties.Orderings(chosen):
                own = self.outputs(inputs)
        return own, chosen

    def _exact_outputs(
        self,
        mode: bounds.Float64,
        orderings: ties.Orderings,
        inputs: Inputs,
        own: list[torch.Tensor],
    ) -> list[torch.Tensor]:
        remedy = "so no bound can be derived; give check() a tolerance=(absolute, relative)"
        try:
            with bounds.in_float64(mode), orderings:
                exact = self.outputs(inputs, widen=True)
        except Exception as error:
            raise CouldNotJudge(f"the reference fails in float64 ({error}), {remedy}") from error
        if [each.shape for each in exact] != [each.shape for each in own]:
            raise CouldNotJudge(f"the reference has other shapes in float64, {remedy}")
        return exact


def _resample(values: torch.Tensor, generator: torch.Generator) -> torch.Tensor:
    if values.numel() == 0:
        return values
    choices = torch.randint(values.numel(), values.shape, generator=generator, device="cpu")
    # Indexing takes few of the 8-bit and unsigned types.
    words = values.reshape(-1).view(getattr(torch, f"int{8 * values.dtype.itemsize}"))
    return words[choices.to(values.device)].view(values.dtype)
