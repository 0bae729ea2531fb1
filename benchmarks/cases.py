"""An op's cases, as `profiler dump` describes them."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import torch


@dataclass(frozen=True)
class TensorInfo:
    name: str
    dtype: str
    shape: list[int]
    strides: list[int]
    # Where its values start in the dump, if they are there.
    input_at: int | None = None
    reference_at: int | None = None


class Case:
    def __init__(self, record: dict[str, Any], dump: torch.Tensor | None = None) -> None:
        self.id: str = record["id"]
        self.op: str = record["op"]
        self.variant: str = record["variant"]
        self.params: dict[str, Any] = record["params"]
        self.cache: str = record["cache"]
        # Why this device cannot run it; such a case has no tensors.
        self.unsupported: str | None = record.get("unsupported")
        self.flops: float = record.get("flops", 0.0)
        self.bytes: float = record.get("bytes", 0.0)
        self.tensors = {each["name"]: TensorInfo(**each) for each in record.get("tensors", [])}
        self._dump = dump

    def __getitem__(self, parameter: str) -> Any:
        return self.params[parameter]

    @property
    def problem(self) -> str:
        """The id without the variant."""
        return self.id.removesuffix(f"/{self.variant}")

    def has(self, tensor: str) -> bool:
        return tensor in self.tensors

    def values(self, tensor: str) -> torch.Tensor:
        """An input, packed, in float64."""
        return self._read(tensor, self.tensors[tensor].input_at, "input")

    def reference(self, tensor: str) -> torch.Tensor:
        """What the op's own reference gives for an output, before any rounding to its type."""
        return self._read(tensor, self.tensors[tensor].reference_at, "output")

    def _read(self, tensor: str, start: int | None, role: str) -> torch.Tensor:
        if self._dump is None or start is None:
            raise KeyError(f"{self.id} has no values of an {role} {tensor}")
        shape = self.tensors[tensor].shape
        return self._dump[start : start + math.prod(shape)].reshape(shape).clone()
