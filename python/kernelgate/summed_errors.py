"""Finds an error that each element's bound lets through, but that many elements have in common.

A bound must allow for the unluckiest of millions of roundings, which is a few percent in bfloat16.
Roundings cancel over many elements, and a wrong scale or a truncation does not.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

import torch

from kernelgate import bounds
from kernelgate.errors import WrongResult

# A smaller output of a narrow type is judged over several calls.
MIN_ELEMENTS = 64
# A larger one is judged by evenly spaced rows, or by the start of a longer row.
MAX_ELEMENTS = 1 << 24
STANDARD_ERRORS = 5
# The root mean square of one rounding's relative error is about this share of the type's epsilon.
ROUNDING_PER_EPSILON = 0.2
# Unlike the worst error, a mean one owes little to luck.
STEPWISE_RMS_FACTOR = 2
# Truncation moves every integer by half a step. Another rule for ties moves only some.
MAX_INTEGER_BIAS = 0.25


def _fit(errors: torch.Tensor, pattern: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Returns each row's least-squares multiple of the pattern, and its standard error."""
    weight = pattern.square().sum(1)
    multiple = (errors * pattern).sum(1) / weight
    residual = errors - multiple[:, None] * pattern
    return multiple, (residual * pattern).norm(dim=1) / weight


def _counts(pattern: torch.Tensor) -> torch.Tensor:
    """Returns how many of each row's elements weigh in a fit. With few, a residual says little."""
    squares = pattern.square()
    return (squares.sum(1).square() / squares.square().sum(1)).nan_to_num(0)


def _find_bias(
    errors: torch.Tensor,
    own: torch.Tensor,
    pattern: torch.Tensor,
    allowance: float,
    sizes: torch.Tensor | float = 1,
) -> tuple[int, float, float] | None:
    """Returns the row whose errors follow the pattern most beyond chance, with bias and limit.

    `sizes` has each row's share of the usual size. A row may be small because the terms of its
    factor cancel, and then has the errors of a usual one.
    """
    judged = _counts(pattern) >= MIN_ELEMENTS / 4
    if not judged.any():
        return None
    bias, noise = _fit(errors, pattern)
    own_bias, own_noise = _fit(own, pattern)
    limit = (allowance + 2 * (own_bias * sizes)[judged].abs().max()) / sizes
    limit = limit + STANDARD_ERRORS * noise.maximum(own_noise)
    excess = torch.where(judged, bias.abs() - limit, 0)
    row = int(excess.argmax())
    return (row, float(bias[row]), float(limit[row])) if excess[row] > 0 else None


def _whole(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.reshape(1, -1)


class SummedErrors:
    """Collects one output of several calls, each beside the reference's."""

    def __init__(self, name: str, dtype: torch.dtype) -> None:
        self._name = name
        self._dtype = dtype
        self._calls: list[list[torch.Tensor]] = []
        self._stepwise: list[Callable[[], torch.Tensor]] = []
        self._row_step = 1
        self.wants_more = True

    def add(
        self, got: torch.Tensor, runs: Sequence[torch.Tensor], stepwise: Callable[[], torch.Tensor]
    ) -> None:
        """`runs` are the reference's, as bounds.derive_bound takes them.

        `stepwise` gives its output under bounds.Stepwise, if that is needed.
        """
        if got.numel() == 0 or self._dtype in (torch.bool, torch.float64):
            self.wants_more = False
            return
        if self._dtype.is_floating_point:
            # A reference may leave the last rounding out.
            runs = [runs[0].to(self._dtype), *runs[1:]]
        self._row_step = -(-got.numel() // MAX_ELEMENTS)
        self._calls.append([self._part(each) for each in (got, *runs)])
        self._stepwise.append(stepwise)
        self.wants_more = self._dtype.itemsize < 4 and len(self._calls) * got.numel() < MIN_ELEMENTS

    def _part(self, output: torch.Tensor) -> torch.Tensor:
        return bounds.rows(output)[:: self._row_step, :MAX_ELEMENTS].to(torch.float64, copy=True)

    def judge(self) -> None:
        __tracebackhide__ = True
        if not self._calls:
            return
        got, own, exact, *nudged = (
            # A call that was not nudged has no ties, so its last run stands for the missing ones.
            torch.cat([call[min(number, len(call) - 1)] for call in self._calls])
            for number in range(max(map(len, self._calls)))
        )
        # What is not finite, or a mask's value, is for the elements' own bounds to judge.
        judged = got.isfinite() & own.isfinite() & (exact.abs() < torch.finfo(torch.float64).max)
        exact = torch.where(judged, exact, 0)
        errors, own_errors = (torch.where(judged, each - exact, 0) for each in (got, own))
        if self._dtype.is_floating_point:

            def stepwise_errors() -> torch.Tensor:
                outputs = torch.cat([self._part(run()) for run in self._stepwise])
                return torch.where(judged, outputs - exact, 0).nan_to_num(0, 0, 0)

            ties = bounds.tie_errors(exact, nudged)
            self._judge_floats(errors, own_errors, exact, ties, stepwise_errors)
        else:
            self._judge_integers(_whole(errors), _whole(own_errors), _whole(exact))

    def _judge_floats(
        self,
        errors: torch.Tensor,
        own: torch.Tensor,
        exact: torch.Tensor,
        ties: torch.Tensor,
        stepwise_errors: Callable[[], torch.Tensor],
    ) -> None:
        __tracebackhide__ = True
        info = torch.finfo(self._dtype)
        typical = bounds.typical_sizes(exact.abs())[:, None] + info.tiny
        size, shares = exact.abs() + typical, exact.abs() / typical
        errors, own = (each - each.clamp(-ties[:, None], ties[:, None]) for each in (errors, own))
        errors, own, exact = errors / size, own / size, exact / size
        if (length := float(exact.norm())) == 0:
            return
        # An op with an 8-bit output computes in 16 bits at least.
        epsilon = min(info.eps, torch.finfo(torch.bfloat16).eps)
        rounding = max(float(own.norm()) / length, ROUNDING_PER_EPSILON * epsilon)
        # A constant that was rounded, or results that are rounded towards zero, shift every element
        # alike. A float32 output may have been computed in fewer bits, as its reference shows.
        shift = min(rounding / ROUNDING_PER_EPSILON, torch.finfo(torch.bfloat16).eps)
        shift = max(shift, 2 * bounds.MAX_ORDER_ERROR)
        # A row also shares the roundings of its own sums and factors.
        for where, arrange, allowance in (
            ("", _whole, shift),
            ("row {} of ", torch.Tensor.detach, 2 * shift),
            ("column {} of ", torch.t, 2 * shift),
        ):
            sizes = arrange(shares).mean(1).clamp(max=1) if where else 1
            if found := _find_bias(arrange(errors), arrange(own), arrange(exact), allowance, sizes):
                number, bias, limit = found
                place = where.format(number * (self._row_step if "row" in where else 1))
                raise WrongResult(
                    f"{place}{self._name} is too {'large' if bias > 0 else 'small'} by "
                    f"{abs(bias):.2%} on average, where rounding explains {limit:.2%}: "
                    "a scale is wrong"
                )
        limit = max(bounds.ROUNDING_FACTOR * rounding, 2 * bounds.MAX_ORDER_ERROR)
        error = float(errors.norm()) / length
        if _counts(_whole(exact)) < MIN_ELEMENTS / 4:
            return
        if error > limit and bounds.is_16_bit_float(self._dtype):
            stepwise = stepwise_errors() / size
            if bounds.steps_explain(errors, stepwise):
                allowed = STEPWISE_RMS_FACTOR * float(stepwise.norm()) / length
                limit = min(max(limit, allowed), bounds.MAX_STEPWISE_GROWTH * limit)
        if error > limit:
            raise WrongResult(
                f"the root mean square error of {self._name} is {error:.2%}, "
                f"where rounding explains {limit:.2%}"
            )

    def _judge_integers(self, errors: torch.Tensor, own: torch.Tensor, exact: torch.Tensor) -> None:
        __tracebackhide__ = True
        # Larger errors are no roundings.
        if own.abs().max() > 2 or not exact.any():
            return
        for pattern, ways in (
            (exact.sign(), ("towards zero", "away from zero")),
            (torch.ones_like(exact), ("down", "up")),
        ):
            # A scale that was rounded to 16 bits rightly moves the large values.
            pattern = pattern - _fit(pattern, exact)[0] * exact
            if pattern.square().mean() < 0.01:
                continue
            if found := _find_bias(errors, own, pattern, MAX_INTEGER_BIAS):
                raise WrongResult(
                    f"{self._name} is off by {abs(found[1]):.2f} on average, as if it were rounded "
                    f"{ways[found[1] > 0]} and not to the nearest integer"
                )
