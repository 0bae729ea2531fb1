"""Public. What the fixture `kernelgate` gives a test."""

from __future__ import annotations

import gc
from collections.abc import Callable, Sequence

import torch

from kernelgate import binding
from kernelgate.arguments import Argument, Role
from kernelgate.autotuning import tuned_afresh
from kernelgate.case import Case
from kernelgate.checks import Recorded, RecordedCase
from kernelgate.errors import CouldNotJudge
from kernelgate.naming import CaseName
from kernelgate.reference import Reference
from kernelgate.session import Session

Shape = int | Sequence[int]


class Fixture:
    """Makes an op's tensors, and checks the op. In a gate's processes, it times the op too."""

    def __init__(
        self,
        session: Session,
        name: CaseName,
        measuring: bool = False,
        recording: Recorded | None = None,
    ) -> None:
        self._session = session
        self._name = name
        self._measuring = measuring
        self._recording = recording
        self.checked = False
        self.measured = False
        session.begin_test()

    @property
    def device(self) -> torch.device:
        """The device for any tensor that the test makes itself."""
        return self._session.device.torch_device

    def input(
        self,
        shape: Shape,
        dtype: torch.dtype = torch.float32,
        *,
        range: tuple[float, float] | None = None,
        strides: Sequence[int] | None = None,
        misalign: int = 0,
    ) -> Argument:
        """A tensor that gets new random values all the time, and that the op must not change.

        With no range, floats lie in [-1, 1), and some passes use values in the hundreds. The tensor
        starts `misalign` elements past a 256-byte boundary.
        """
        return Argument.create(Role.IN, shape, dtype, strides, range, misalign)

    def inout(
        self,
        shape: Shape,
        dtype: torch.dtype = torch.float32,
        *,
        range: tuple[float, float] | None = None,
        strides: Sequence[int] | None = None,
        misalign: int = 0,
    ) -> Argument:
        """An input that the op updates in place."""
        return Argument.create(Role.INOUT, shape, dtype, strides, range, misalign)

    def output(
        self,
        shape: Shape,
        dtype: torch.dtype = torch.float32,
        *,
        strides: Sequence[int] | None = None,
        misalign: int = 0,
    ) -> Argument:
        """A tensor that the op must fill. It starts as poison, between guard regions."""
        return Argument.create(Role.OUT, shape, dtype, strides, None, misalign)

    def workspace(self, size: int) -> Argument:
        """Bytes of garbage for the op's own use."""
        return Argument.create(Role.WORKSPACE, size, torch.uint8)

    def check(
        self,
        op: Callable[..., object],
        *arguments: object,
        reference: Callable[..., object],
        deterministic: bool = True,
        special_values: bool = False,
        tolerance: tuple[float, float] | None = None,
        flops: float = 0,
        bytes: float | None = None,
    ) -> None:
        """Checks `op(*arguments)`, and raises WrongResult or CouldNotJudge if that fails.

        Args:
          op: any callable.
          arguments: those made by this fixture, and any others, which are passed as they are.
          reference: gets the arguments without the outputs and workspaces. It returns the values of
            the outputs among the arguments, in order, and then those that the op returns.
          deterministic: whether two calls on the same inputs give the same bits.
          special_values: adds passes with infinities, NaN, signed zeros and subnormals.
          tolerance: (absolute, relative), for a reference that cannot run in float64.
          flops: the work of one call, for the reports.
          bytes: the fewest that one call moves; by default, each tensor of this fixture's once.
        """
        __tracebackhide__ = True
        if self.checked:
            raise CouldNotJudge("a test is one case, so it calls check() once: parametrize it")
        self.checked = True
        if tolerance is not None and not (len(tolerance) == 2 and min(tolerance) >= 0):
            raise CouldNotJudge(
                f"the tolerance {tolerance} must be (absolute, relative), from 0 up"
            )
        core, device = self._session.core, self._session.device
        parts = (core, device, op, arguments, Reference(reference, arguments, tolerance))
        settings = binding.Case(
            id=self._name.id.encode(),
            hot=self._name.hot,
            deterministic=deterministic,
            special_values=special_values,
            flops=flops,
            bytes=-1 if bytes is None else bytes,
        )
        if self._recording is not None:
            self._recording.own = RecordedCase(*parts, self._recording.like).record(settings)
            return None
        case = Case(*parts)
        if not self._measuring:
            return case.run("test", settings)
        # A collection that went through all of PyTorch's objects would stall a timed call.
        gc.freeze()
        try:
            with tuned_afresh(self._name.id):
                case.run("measure", settings)
            self.measured = True
        finally:
            gc.unfreeze()
