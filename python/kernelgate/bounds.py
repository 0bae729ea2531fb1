"""Derives an output's error bound from the reference in float64 and in the op's own precision."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves, tree_map

# A kernel may round a few more intermediate results than PyTorch does.
ROUNDING_FACTOR = 8
# A sum in another order may lose far more than PyTorch's, which adds in pairs. That allowance ends
# well below the errors of 16-bit floats and TF32, so that neither can pass for float32.
ORDER_FACTOR = 256
MAX_ORDER_ERROR = 2.0**-13
# Where terms cancel, one more rounding of them can cost more than that. So a 16-bit op may also be
# off by this many times the error of a reference that rounds after each step. Some steps must not
# be rounded, as positions in a sequence must not, so the bound grows only so far.
STEPWISE_FACTOR = 3
MAX_STEPWISE_GROWTH = 4
# A dropped term can cost as little as those roundings, but it gives other errors. So the op's own
# must fall to this share once that reference's are taken from them.
MAX_UNEXPLAINED_SHARE = 0.9
# More steps than this are a loop, whose running sums must not be rounded.
MAX_STEPS = 64
# Nothing wider measures the error of float64, so it is taken to be at least this.
FLOAT64_ERROR = 2.0**-48
# An output with fewer elements may have small errors by luck, so the reference gets more inputs.
FEW_ELEMENTS = 64
MORE_DRAWS = 8
# A value this near a tie, for its size, may be quantized either way by a kernel in float32.
NEAR_TIE = 2.0**-18
# A repeated value that is this many times the size of the others is a mask's, as -1e4 is.
MASK_RATIO = 256

_ROUNDINGS = (torch.round, torch.Tensor.round, torch.Tensor.round_)


@dataclass(frozen=True)
class Bound:
    """An element may be off by relative * |value|, plus `absolute` of its row."""

    values: torch.Tensor
    relative: float
    absolute: torch.Tensor

    def limits(self) -> torch.Tensor:
        return self.relative * self.values.abs().nan_to_num(0, 0, 0) + self.absolute.reshape(-1, 1)

    def _errors(self, output: torch.Tensor) -> torch.Tensor:
        return ((rows(output).double() - self.values) / self.limits()).nan_to_num(0, 0, 0)

    def excess(self, output: torch.Tensor) -> float:
        """Returns the worst finite error of the output, as a share of what is allowed."""
        return float(self._errors(output).abs().max()) if output.numel() else 0

    def allowing_steps(self, output: torch.Tensor, stepwise: torch.Tensor) -> Bound:
        if not steps_explain(self._errors(output), self._errors(stepwise)):
            return self
        growth = min(max(STEPWISE_FACTOR * self.excess(stepwise), 1), MAX_STEPWISE_GROWTH)
        return Bound(self.values, growth * self.relative, growth * self.absolute)

    def on_host(self) -> Bound:
        values = self.values
        if values.is_cuda:
            # Pageable memory would make this copy most of a large case's time.
            pinned = torch.empty(values.shape, dtype=values.dtype, device="cpu", pin_memory=True)
            values = pinned.copy_(values)
        return Bound(values.contiguous(), self.relative, self.absolute.cpu().contiguous())


def steps_explain(errors: torch.Tensor, stepwise_errors: torch.Tensor) -> bool:
    return bool((errors - stepwise_errors).norm() < MAX_UNEXPLAINED_SHARE * errors.norm())


def _widen(value: Any) -> Any:
    if isinstance(value, torch.Tensor) and value.is_floating_point():
        return value.double()
    if isinstance(value, torch.dtype) and value.is_floating_point:
        return torch.float64
    return value


def is_16_bit_float(dtype: torch.dtype) -> bool:
    return dtype.is_floating_point and dtype.itemsize == 2


def is_8_bit_float(value: object) -> bool:
    return isinstance(value, torch.dtype) and value.is_floating_point and value.itemsize == 1


class Float64(TorchFunctionMode):
    """Makes every float a float64, despite a reference's own casts and weights.

    Quantizing is a part of what an op computes, so it stays, with its input moved by `nudge`.
    """

    def __init__(self, keeps_8_bits: bool, nudge: float = 0) -> None:
        super().__init__()
        self._keeps_8_bits = keeps_8_bits
        self._nudge = nudge
        self.nudged = False

    def _shift(self, tensor: torch.Tensor) -> torch.Tensor:
        size = tensor.detach().double().abs().nan_to_num(0, 0, 0)
        # If float32 holds every value exactly, a kernel meets the same ties, and must follow them.
        if torch.equal(size.float().double(), size):
            return torch.zeros_like(size)
        self.nudged = True
        return self._nudge * (size + size.mean())

    def __torch_function__(
        self,
        func: Callable[..., Any],
        types: Any,
        args: Sequence[Any] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> Any:
        if func in (torch.Tensor.float, torch.Tensor.half, torch.Tensor.bfloat16):
            func = torch.Tensor.double
        if func in _ROUNDINGS and args and args[0].is_floating_point():
            move = torch.Tensor.add_ if func is torch.Tensor.round_ else torch.add
            args = (move(args[0].double(), self._shift(args[0])), *args[1:])
        if func in (torch.Tensor.to, torch.Tensor.type) and self._keeps_8_bits:
            for narrow in filter(is_8_bit_float, [*args, *(kwargs or {}).values()]):
                args = ((args[0].double() + self._shift(args[0])).to(narrow), *args[1:])
        # A view may reinterpret bits, as when it unpacks 8-bit floats.
        if func is not torch.Tensor.view:
            args, kwargs = tree_map(_widen, (args, kwargs))
        return tree_map(_widen, func(*args, **(kwargs or {})))


class Stepwise(TorchFunctionMode):
    """Rounds each new float32 tensor's values to a narrower type, as an op in that type would."""

    def __init__(self, dtype: torch.dtype) -> None:
        super().__init__()
        self._dtype = dtype
        self._steps = 0

    def __torch_function__(
        self,
        func: Callable[..., Any],
        types: Any,
        args: Sequence[Any] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> Any:
        result = func(*args, **(kwargs or {}))
        if not isinstance(result, torch.Tensor) or result.dtype != torch.float32:
            return result
        # A view, or what was written in place, must stay the same memory.
        if result._is_view() or any(each is result for each in tree_leaves((args, kwargs))):
            return result
        # Only a leaf gets a gradient.
        if result.requires_grad and result.is_leaf:
            return result
        self._steps += 1
        if self._steps > MAX_STEPS:
            raise OverflowError("too many steps to round")
        rounded = result.to(self._dtype).float()
        return torch.where(rounded.isfinite(), rounded, result)


@contextmanager
def in_float64(mode: Float64) -> Iterator[None]:
    default = torch.get_default_dtype()
    torch.set_default_dtype(torch.float64)
    try:
        with mode:
            yield
    finally:
        torch.set_default_dtype(default)


def rows(tensor: torch.Tensor) -> torch.Tensor:
    if tensor.numel() == 0 or tensor.dim() == 0:
        return tensor.reshape(-1, 1)
    return tensor.reshape(-1, tensor.shape[-1])


def given_bound(own: torch.Tensor, absolute: float, relative: float) -> Bound:
    values = rows(own).double()
    return Bound(values, relative, values.new_full((len(values),), absolute))


def typical_sizes(size: torch.Tensor) -> torch.Tensor:
    """Returns each row's mean size, or the whole output's if that is larger."""
    largest = size == size.max()
    others = size.masked_fill(largest, 0)
    if largest.sum() > 1 and 0 < MASK_RATIO * others.sum() / (~largest).sum() < size.max():
        size = others
    return size.mean(dim=1).clamp(min=size.mean())


def tie_errors(values: torch.Tensor, nudged: Sequence[torch.Tensor]) -> torch.Tensor:
    """Returns how far near ties may move each row's elements."""
    errors = values.new_zeros(len(values))
    for each in nudged:
        errors += (each - values).abs().nan_to_num(0, 0, 0).amax(dim=1)
    # A kernel takes only some ties the other way, and their errors may cancel less.
    if values.shape[1] < FEW_ELEMENTS:
        errors = errors.max().repeat(len(errors))
    return 2 * errors


def _stacked(draws: Sequence[torch.Tensor]) -> torch.Tensor:
    return torch.cat([rows(each).double() for each in draws])


def derive_bound(
    own: Sequence[torch.Tensor], exact: Sequence[torch.Tensor], *nudged: Sequence[torch.Tensor]
) -> Bound:
    """Each has the output for the op's inputs, and then for any others like them.

    If the reference quantizes, `nudged` has its outputs with near ties taken down, and taken up.
    """
    dtype, count = own[0].dtype, len(rows(own[0]))
    approximate = _stacked(own)
    if count == 0:
        return Bound(approximate, 0, approximate)
    # References mask with torch.finfo(x.dtype).min, which is another number in float64.
    values, *others = (
        torch.where(each.abs() == torch.finfo(torch.float64).max, approximate, each)
        for each in map(_stacked, (exact, *nudged))
    )
    if others and not dtype.is_floating_point:
        low, high = torch.stack([values, *others]).aminmax(dim=0)
        # One tie must not let every element be off by one. The comparison takes either neighbour
        # of a half. A reference that rounds in 16 bits is off in more places than its ties.
        if ((low <= approximate) & (approximate <= high) & (high - low <= 1)).all():
            return Bound(((low + high) / 2)[:count], 0, values.new_full((count,), NEAR_TIE))
    rounded = values.to(dtype).double()
    finite = values.isfinite()
    # Where PyTorch itself overflows, nothing can be asked of the op.
    overflowed = finite & ~approximate.isfinite() & (approximate != rounded)
    error = (approximate - values).abs()
    if is_8_bit_float(dtype):
        # Nobody computes in 8 bits, and the comparison allows for the last rounding.
        error -= (rounded - values).abs()
        dtype = torch.float32
    ties = tie_errors(values, others if dtype.is_floating_point else [])
    error = (error.nan_to_num(0, 0, 0) - ties[:, None]).clamp(min=0)

    if dtype.is_floating_point:
        # Where terms cancel, an element's error follows the size of its neighbours.
        size = torch.where(finite, values.abs(), 0)
        typical = typical_sizes(size) + torch.finfo(dtype).tiny
        least = FLOAT64_ERROR if dtype == torch.float64 else torch.finfo(dtype).eps / 4
        if dtype.itemsize == 2 and not error.any():
            # The op only chooses among values, as a top-k does, and those may lie close together.
            least /= ROUNDING_FACTOR
        measured = max(float((error / (size + typical[:, None])).max()), least)
        relative = max(ROUNDING_FACTOR * measured, min(ORDER_FACTOR * measured, MAX_ORDER_ERROR))
        absolute = relative * typical
    else:
        worst = [(each - values).abs().nan_to_num(0, 0, 0).max() for each in (approximate, *others)]
        relative, absolute = 0.0, torch.stack(worst).max().repeat(len(values))
    absolute = (absolute + ties).masked_fill(overflowed.any(dim=1), torch.inf)
    return Bound(values[:count], relative, absolute[:count])
