#!/usr/bin/env python3
"""Times the ops beside cuBLAS, PyTorch and a plain copy, and prints Markdown tables.

Run it on an NVIDIA host that has PyTorch, with a bundle made by `tools/bundle --config=cuda`.
"""

import argparse
import csv
import io
import statistics
import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch

WIDE_ROWS = 1024
WIDE_COLUMNS = [8192 << power for power in range(7)]
TORCH_TYPES = {"f16": torch.float16, "bf16": torch.bfloat16, "f32": torch.float32}

Row = dict[str, str]


class Profiler:
    def __init__(self, bundle: Path) -> None:
        self.program = bundle / "bin" / "profiler"
        self.rows: list[Row] = []

    def run(self, op: str, **flags: object) -> list[Row]:
        """Raises unless every case ran and was verified."""
        command = [str(self.program), "run", op, "--format=csv"]
        for name, value in flags.items():
            values = value if isinstance(value, list) else [value]
            command.append(f"--{name}={','.join(map(str, values))}")
        rows = list(csv.DictReader(io.StringIO(subprocess.check_output(command, text=True))))
        self.rows += rows
        return rows

    def copy_microseconds(self, sizes: list[int]) -> dict[int, float]:
        """The faster of our copy and the runtime's, for each size in bytes."""
        times = [microseconds(row) for row in self.run("copy_bytes", n=sizes)]
        return {size: min(times[2 * i : 2 * i + 2]) for i, size in enumerate(sizes)}


def microseconds(row: Row) -> float:
    return float(row["time_us"])


def time_in_torch(call: Callable[[], object]) -> float:
    """Microseconds by the profiler's method: a held stream, a cold cache, events, the median."""
    flush = torch.rand(3 * torch.cuda.get_device_properties(0).L2_cache_size // 4, device="cuda")
    times = []
    for batch in range(5):
        laps = [[torch.cuda.Event(enable_timing=True) for _ in "ab"] for _ in range(10)]
        torch.cuda._sleep(20_000_000)
        for start, stop in laps:
            flush.sum()
            start.record()
            call()
            stop.record()
        torch.cuda.synchronize()
        if batch >= 2:
            times += [start.elapsed_time(stop) * 1e3 for start, stop in laps]
    return float(statistics.median(times))


def random_tensor(dtype: str, *shape: int) -> torch.Tensor:
    return torch.empty(shape, dtype=TORCH_TYPES[dtype], device="cuda").uniform_(-1, 1)


def table(title: str, header: str, rows: list[str]) -> str:
    rule = "|".join("---" for _ in header.split("|"))
    return "\n".join(
        [f"### {title}", "", f"| {header} |", f"|{rule}|", *(f"| {r} |" for r in rows)]
    )


def layernorm_table(profiler: Profiler) -> str:
    sizes = sorted({WIDE_ROWS * n * size for n in WIDE_COLUMNS for size in (2, 4)})
    copies = profiler.copy_microseconds(sizes)
    ours = iter(profiler.run("layernorm_fwd", dtype=list(TORCH_TYPES), m=WIDE_ROWS, n=WIDE_COLUMNS))
    rows = []
    for dtype in TORCH_TYPES:
        for n in WIDE_COLUMNS:
            exact, fast = next(ours), next(ours)
            x, gamma, beta = (
                random_tensor(dtype, *shape) for shape in [(WIDE_ROWS, n), (n,), (n,)]
            )
            peer = time_in_torch(
                partial(torch.nn.functional.layer_norm, x, (n,), gamma, beta, 1e-4)
            )
            time = microseconds(exact)
            errors = [f"{float(row['max_abs_error']):.2e}" for row in (exact, fast)]
            rows.append(
                f"{dtype} | {n} | {time:.1f} | {microseconds(fast):.1f} | {peer:.1f}"
                f" | {peer / time:.2f}x | {copies[x.nbytes] / time:.0%} | {' | '.join(errors)}"
            )
    header = "type | columns | exact, us | fast, us | PyTorch, us | against PyTorch | of a copy"
    return table("layernorm_fwd, 1024 rows", header + " | error, exact | error, fast", rows)


def softmax_table(profiler: Profiler) -> str:
    copies = profiler.copy_microseconds([8192 * 8192 * size for size in (2, 4)])
    ours = iter(profiler.run("softmax", dtype=["f16", "f32"], shape="8192x8192", axes=[1, 0]))
    rows = []
    for dtype in ("f16", "f32"):
        x = random_tensor(dtype, 8192, 8192)
        for axis in (1, 0):
            time, copy = microseconds(next(ours)), copies[x.nbytes]
            peer = time_in_torch(partial(torch.softmax, x, axis))
            rows.append(
                f"{dtype} | {axis} | {time:.1f} | {copy:.1f} | {copy / time:.0%} | {peer:.1f}"
            )
    header = "type | axis | ours, us | copy, us | of a copy | PyTorch, us"
    return table("softmax, 8192 x 8192", header, rows)


def gemm_table(profiler: Profiler) -> str:
    results = profiler.run("gemm", m=3840, n=4096, k=4096, variant=["auto", "cublas"])
    rows = []
    for ours, peer in zip(results[::2], results[1::2]):
        _, dtype, layout, _ = ours["case"].split("/")
        against = "- | -"
        if peer["status"] == "ok":
            against = f"{float(peer['tflops']):.0f} | {microseconds(peer) / microseconds(ours):.0%}"
        rows.append(f"{dtype} | {layout} | {float(ours['tflops']):.0f} | {against}")
    header = "type | layout | ours, TFLOP/s | cuBLAS, TFLOP/s | of cuBLAS"
    return table("gemm, 3840 x 4096 x 4096", header, rows)


def timer_check(profiler: Profiler) -> str:
    x, y = random_tensor("f32", 1 << 23), random_tensor("f32", 1 << 23)
    [row] = profiler.run("copy_bytes", n=x.nbytes, variant="runtime")
    return (
        f"The runtime's copy of 32 MiB took {microseconds(row):.1f} us under the profiler's timer,"
        f" and {time_in_torch(partial(y.copy_, x)):.1f} us under the one that timed PyTorch."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundle", type=Path)
    parser.add_argument("out", type=Path, help="a folder for the tables and the profiler's rows")
    arguments = parser.parse_args()
    profiler = Profiler(arguments.bundle)
    parts = [part(profiler) for part in (layernorm_table, softmax_table, gemm_table, timer_check)]
    where = "{product}, driver {driver}, {compiler}".format(**profiler.rows[0])
    text = "\n\n".join([f"{where}, PyTorch {torch.__version__}.", *parts]) + "\n"
    print(text)
    arguments.out.mkdir(parents=True, exist_ok=True)
    (arguments.out / "peers.md").write_text(text)
    with (arguments.out / "peers.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, profiler.rows[0].keys())
        writer.writeheader()
        writer.writerows(profiler.rows)


if __name__ == "__main__":
    main()
