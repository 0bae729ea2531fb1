"""Makes a reference's top-k or sort break ties as the op did, since PyTorch promises no order."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

# Keys that were computed tie if they differ by this many times PyTorch's own error in them.
KEY_ERROR_FACTOR = 4
# The worst error among the keys of one row may be small by luck, so it gets more room.
ROW_ERROR_FACTOR = 8
# Fewer keys could all have small errors by luck.
MIN_KEYS = 16

_TOP_K = (torch.topk, torch.Tensor.topk)
_SORTS = (torch.sort, torch.Tensor.sort, torch.argsort, torch.Tensor.argsort)


@dataclass(frozen=True)
class _Ordering:
    keys: torch.Tensor
    indices: torch.Tensor
    dim: int
    is_sorted: bool


def _argument(args: Sequence[Any], kwargs: dict[str, Any], at: int, name: str, usual: Any) -> Any:
    return args[at] if at < len(args) else kwargs.get(name, usual)


def _leaves_ties_open(
    func: Callable[..., Any], args: Sequence[Any], kwargs: dict[str, Any]
) -> bool:
    if func not in (*_TOP_K, *_SORTS) or kwargs.get("stable") or "out" in kwargs:
        return False
    return bool(_argument(args, kwargs, 0, "input", None).dim())


def _axis(func: Callable[..., Any], args: Sequence[Any], kwargs: dict[str, Any]) -> int:
    return int(_argument(args, kwargs, 2 if func in _TOP_K else 1, "dim", -1))


def _with_indices(result: Any, keys: torch.Tensor, dim: int, indices: torch.Tensor) -> Any:
    indices = indices.clone()
    if isinstance(result, torch.Tensor):
        return indices
    return type(result)((keys.gather(dim, indices), indices))


class Orderings(TorchFunctionMode):
    """Records each ordering that leaves ties open, and gives some the indices in `chosen`."""

    def __init__(self, chosen: dict[int, torch.Tensor] | None = None) -> None:
        super().__init__()
        self._chosen = chosen or {}
        self.seen: list[_Ordering] = []

    def __torch_function__(
        self,
        func: Callable[..., Any],
        types: Any,
        args: Sequence[Any] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> Any:
        kwargs = kwargs or {}
        result = func(*args, **kwargs)
        if not _leaves_ties_open(func, args, kwargs):
            return result
        keys, dim = _argument(args, kwargs, 0, "input", None), _axis(func, args, kwargs)
        is_sorted = func not in _TOP_K or _argument(args, kwargs, 4, "sorted", True)
        own = result if isinstance(result, torch.Tensor) else result.indices
        indices = self._chosen.get(len(self.seen))
        self.seen.append(_Ordering(keys.detach().clone(), own.clone(), dim, is_sorted))
        return result if indices is None else _with_indices(result, keys, dim, indices)


class StableOrderings(TorchFunctionMode):
    """Breaks ties by position, so that a top-k and a sort of the same keys agree."""

    def __torch_function__(
        self,
        func: Callable[..., Any],
        types: Any,
        args: Sequence[Any] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> Any:
        kwargs = kwargs or {}
        result = func(*args, **kwargs)
        if not _leaves_ties_open(func, args, kwargs):
            return result
        keys, dim = _argument(args, kwargs, 0, "input", None), _axis(func, args, kwargs)
        if func in _TOP_K:
            indices = keys.argsort(
                dim=dim, descending=_argument(args, kwargs, 3, "largest", True), stable=True
            ).narrow(dim, 0, result.indices.shape[dim])
            # A reference that accepts any order must not agree with one that does not.
            if not _argument(args, kwargs, 4, "sorted", True):
                indices = indices.flip(dim)
        else:
            descending = _argument(args, kwargs, 2, "descending", False)
            indices = keys.argsort(dim=dim, descending=descending, stable=True)
        return _with_indices(result, keys, dim, indices)


def _leading_part(ordering: _Ordering, output: torch.Tensor) -> torch.Tensor | None:
    """Returns the first indices along the ordering's axis, if they are what `output` holds."""
    indices, dim = ordering.indices, ordering.dim
    if indices.numel() == 0 or output.numel() == 0:
        return None
    count, rest = divmod(output.numel(), indices.numel() // indices.shape[dim])
    if rest or count > indices.shape[dim]:
        return None
    part = indices.narrow(dim, 0, count)
    return part if torch.equal(part, output.long().reshape(part.shape)) else None


def _octaves(keys: torch.Tensor) -> torch.Tensor:
    """Numbers the powers of two from 1, and gives zero the number 0."""
    return (keys.abs().log2().nan_to_num() + 1076).clamp(0, 2100).long()


def _errors_near(wanted: torch.Tensor, keys: torch.Tensor, errors: torch.Tensor) -> torch.Tensor:
    """Returns the worst error of keys up to about each wanted one's size.

    The rounding of a far larger key, such as a mask's -1e4, must not make all the others tie.
    """
    octaves = _octaves(keys).flatten()
    counts = octaves.bincount(minlength=2102)
    worst = errors.new_zeros(len(counts)).scatter_reduce(0, octaves, errors.flatten(), "amax")
    last = _octaves(wanted) + 1
    # A key may be small because its terms cancel, and then has the error of a usual one.
    least = last.median().maximum((counts[1:].cumsum(0) < MIN_KEYS).sum() + 1)
    last = last.maximum(least).clamp(max=len(counts) - 1)
    return worst.cummax(0).values[last]


def _follow(own: _Ordering, exact: _Ordering, got: torch.Tensor) -> torch.Tensor:
    """Returns indices that start with `got` wherever that is as right as the reference's."""
    keys, indices, got, own_keys = (
        each.movedim(own.dim, -1) for each in (exact.keys, exact.indices, got, own.keys)
    )
    keys, length, count = keys.double(), keys.shape[-1], got.shape[-1]
    inside = got.clamp(0, length - 1)
    taken = torch.zeros_like(keys, dtype=torch.bool).scatter(-1, inside, True)
    found, wanted = keys.gather(-1, inside), keys.gather(-1, indices[..., :count])
    if not own.is_sorted:
        found, wanted = found.sort().values, wanted.sort().values
    errors = (own_keys.double() - keys).abs().nan_to_num(0, 0, 0)
    # Where PyTorch itself overflows, nothing can be asked of the op.
    errors = errors.masked_fill(keys.isfinite() & ~own_keys.isfinite(), torch.inf)
    # A mask's value differs between the types.
    errors = errors.masked_fill(keys.abs() == torch.finfo(torch.float64).max, 0)
    limits = KEY_ERROR_FACTOR * _errors_near(wanted, keys, errors)
    near = (found - wanted).abs() <= limits.minimum(ROW_ERROR_FACTOR * errors.amax(-1, True))
    ties = near | (found == wanted) | (found.isnan() & wanted.isnan())
    right = (ties & (inside == got)).all(-1) & (taken.sum(-1) == count)
    # The rest of a sort keeps its order.
    rest = indices.gather(-1, taken.gather(-1, indices).byte().argsort(dim=-1, stable=True))
    followed = torch.cat([inside, rest[..., : indices.shape[-1] - count]], -1)
    return torch.where(right[..., None], followed, indices).movedim(-1, own.dim)


def choose_indices(
    own: Orderings, exact: Orderings, outputs: Sequence[torch.Tensor], got: Sequence[torch.Tensor]
) -> dict[int, torch.Tensor]:
    """Returns the indices for each ordering that gave one of the reference's `outputs`."""
    chosen = {}
    for number, (ordering, in_float64) in enumerate(zip(own.seen, exact.seen)):
        for output, candidate in zip(outputs, got):
            if output.is_floating_point() or candidate.is_floating_point():
                continue
            if (part := _leading_part(ordering, output)) is not None:
                chosen[number] = _follow(ordering, in_float64, candidate.long().reshape(part.shape))
    return chosen
