#!/usr/bin/env python3
"""The PyTorch programs that trace_study.py traces. They know nothing of kernelgate."""

import argparse
import json
import statistics
import time

import torch

STEPS = 30
# The pooling is the only kernel that reduces, and its time grows in step with its columns.
ROWS, COLUMNS = 32768, 5120
# Fewer launches than the driver's queue holds, so that the host is done before the first starts.
QUEUED = 400
HOLD_CYCLES = 2 * 10**7


def gate(x: torch.Tensor, scale: torch.Tensor, skip: torch.Tensor, change: str) -> torch.Tensor:
    """relu(x * scale + skip), in three kernels unless `change` renames, fuses or splits some."""
    if change == "fused":
        return torch.addcmul(skip, x, scale).relu_()
    y = x * scale
    if change == "split":
        for part, of_skip in zip(y.chunk(2), skip.chunk(2), strict=True):
            part.add_(of_skip)
    else:
        y.add_(skip)
    return torch.threshold_(y, 0, 0) if change == "renamed" else y.relu_()


def model(slowdown: float, change: str, strided: bool) -> None:
    """A transformer in bf16, two gates, and a pooling to which `slowdown` gives longer rows."""
    torch.manual_seed(0)
    columns = round(COLUMNS * (1 + slowdown))
    with torch.device("cuda"):
        layer = torch.nn.TransformerEncoderLayer(
            1024, 16, 4096, batch_first=True, dtype=torch.bfloat16
        )
        encoder = torch.nn.TransformerEncoder(layer, 4).eval()
        tokens, scale, skip = torch.randn(3, 16, 512, 1024, dtype=torch.bfloat16)
        # As many are drawn at every slowdown, so that only the pooling changes.
        table = torch.randn(ROWS * 2 * COLUMNS)[: ROWS * columns].view(ROWS, columns)
    if strided:
        skip = skip.view(1024, 512, 16).permute(2, 1, 0)
    with torch.inference_mode():
        for _ in range(STEPS):
            gate(gate(encoder(tokens), scale, skip, change), scale, skip, change)
            table.sum(1)
    torch.cuda.synchronize()


def queued_launches(elements: int, log: str) -> None:
    """Appends to `log` what one of a queue of launches takes on the device and on the host."""
    x = torch.ones(elements).to("cuda")
    start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    device, host = [], []
    for _ in range(9):
        torch.cuda._sleep(HOLD_CYCLES)
        start.record()
        began = time.perf_counter()
        for _ in range(QUEUED):
            x.neg_()
        host.append((time.perf_counter() - began) * 1e6 / QUEUED)
        stop.record()
        torch.cuda.synchronize()
        device.append(start.elapsed_time(stop) * 1e3 / QUEUED)
    with open(log, "a") as file:
        times = {"device_us": statistics.median(device), "host_us": statistics.median(host)}
        print(json.dumps(times), file=file)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workload", choices=["model", "launches"])
    parser.add_argument("--slowdown", type=float, default=0)
    parser.add_argument("--change", choices=["renamed", "fused", "split"])
    parser.add_argument("--strided", action="store_true", help="make the changed kernels slow")
    parser.add_argument("--elements", type=int)
    parser.add_argument("--log")
    arguments = parser.parse_args()
    if arguments.workload == "model":
        model(arguments.slowdown, arguments.change, arguments.strided)
    else:
        queued_launches(arguments.elements, arguments.log)


if __name__ == "__main__":
    main()
