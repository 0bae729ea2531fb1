"""The device and the C++ core of one pytest process."""

from __future__ import annotations

import random
import sys

import torch

from kernelgate import binding
from kernelgate.devices import Device
from kernelgate.errors import CouldNotJudge


def _framework() -> str:
    versions = [f"PyTorch {torch.__version__}"]
    if triton := sys.modules.get("triton"):
        versions.append(f"Triton {triton.__version__}")
    return ", ".join(versions)


def seed_generators(seed: int) -> None:
    torch.manual_seed(seed)
    random.seed(seed)
    if numpy := sys.modules.get("numpy"):
        numpy.random.seed(seed % 2**32)


class Session:
    def __init__(
        self, device: Device, seed: int, timeout_seconds: float, terminal: int, tag: str = ""
    ) -> None:
        self.device = device
        self.seed = seed
        self.core = binding.Core(device.backend)
        options = binding.Options(
            ordinal=device.torch_device.index or 0,
            isa=torch.backends.cpu.get_cpu_capability().lower().replace(" ", "-").encode(),
            threads=torch.get_num_threads(),
            framework=_framework().encode(),
            tag=tag.encode(),
            seed=seed,
            timeout_seconds=timeout_seconds,
            terminal=terminal,
        )
        try:
            self.core.require("open", options)
        except CouldNotJudge as error:
            # The core's advice is for those who build C++.
            _, found, reason = str(error).partition("The runtime says: ")
            if not found or device.backend != "cuda":
                raise
            raise CouldNotJudge(
                "kernelgate finds no usable NVIDIA GPU. It needs a driver for CUDA 13, "
                f"whichever CUDA PyTorch has: {reason}"
            ) from None

    def begin_test(self) -> None:
        self.device.select()
        # What a test draws for itself, such as sequence lengths, must be alike in each process.
        seed_generators(self.seed)
