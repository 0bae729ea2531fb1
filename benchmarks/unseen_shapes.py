#!/usr/bin/env python3
"""Times the ops on shapes that a seed draws, beside the fastest peer, and lists the worst first.

Run it as peers.py is run. Tune on one seed, and report on another.
"""

from __future__ import annotations

import argparse
import itertools
import math
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

import model_shapes as shapes
from bench import Bench, Problem
from comparisons import (
    Compiled,
    Fastest,
    MakeCall,
    OtherOp,
    Peer,
    PyTorch,
    Variant,
    Workload,
    conv,
    llm,
    moe,
    norm,
)
from comparisons.gemm import plain_gemm
from comparisons.permute import permute, scale_and_transpose
from comparisons.reduce import reduce
from comparisons.softmax import softmax
from comparisons.windows import pool
from peer_tables import Comparison, speed
from peers import report
from profiler import Profiler, ProfilerError


@dataclass(frozen=True)
class Family:
    op: str
    draw: Callable[[Random], Problem]
    # The cases are listed by their speed against this one.
    peer: Peer
    other_peers: Sequence[Peer] = ()
    # This tells apart the families of one op.
    kind: str = ""

    @property
    def title(self) -> str:
        return ", ".join(filter(None, [self.op, self.kind]))


def with_choices(draw: Callable[[Random], Problem], **choices: str) -> Callable[[Random], Problem]:
    return lambda random: {**draw(random), **choices}


def with_small_heads(draw: Callable[[Random], Problem]) -> Callable[[Random], Problem]:
    """Draws again until the heads are of a size that attention_bwd takes."""
    return lambda random: next(
        each for each in map(draw, itertools.repeat(random)) if each["head_size"] in (64, 128)
    )


def faster_pytorch(make: MakeCall, to_compile: MakeCall | None = None) -> Peer:
    peers = [PyTorch(make), Compiled(to_compile or make)]
    return Fastest("the faster PyTorch", peers, mean=1.15, each=0.9)


GRADIENT = PyTorch(conv.backward, "cuDNN", mean=0.85, each=0.55)
PLAIN_GEMM = OtherOp("our plain GEMM", plain_gemm, mean=0.95, each=0.88)
ONE_LAUNCH_EPILOGUES = [
    "gemm_fastgelu",
    "gemm_bilinear",
    "gemm_add_fastgelu",
    "gemm_add_add_fastgelu",
    "gemm_add_multiply",
    "gemm_multiply_add",
]
FAMILIES = [
    Family("gemm", shapes.gemm, Variant("cublas", mean=1.0, each=0.85)),
    Family(
        "gemm_universal",
        with_choices(shapes.projection, dtype="f8_f8_bf16", splits="0"),
        Variant("cublas", mean=0.9, each=0.7),
    ),
    Family("blas_gemm", shapes.f64_gemm, Variant("cublas", mean=0.9, each=0.7), kind="f64"),
    *(
        Family(op, with_choices(shapes.projection, dtype="f16"), PLAIN_GEMM)
        for op in ONE_LAUNCH_EPILOGUES
    ),
    Family(
        "conv_fwd",
        with_choices(shapes.convolution, layout="nhwc"),
        PyTorch(conv.forward, "cuDNN", mean=0.95, each=0.65),
    ),
    Family("conv_bwd_data", with_choices(shapes.convolution, layout="nhwc"), GRADIENT),
    Family("grouped_conv_bwd_weight", with_choices(shapes.convolution, layout="nhwgc"), GRADIENT),
    Family("conv_nchw", shapes.convolution, PyTorch(conv.forward, "cuDNN", mean=0.85, each=0.55)),
    Family(
        "conv_transpose", shapes.upsampling, PyTorch(conv.transposed, "cuDNN", mean=0.85, each=0.55)
    ),
    Family("fused_moe", shapes.mixture, moe.FASTEST),
    Family("softmax", shapes.softmax, faster_pytorch(softmax)),
    Family("layernorm_fwd", shapes.layer_norm, faster_pytorch(norm.layernorm_fwd)),
    Family("groupnorm", shapes.group_norm, faster_pytorch(norm.groupnorm)),
    Family("reduce", shapes.reduction, faster_pytorch(reduce)),
    Family("max_pool2d_fwd", shapes.max_pool, faster_pytorch(pool)),
    Family("permute_scale", shapes.permutation, faster_pytorch(permute, scale_and_transpose)),
    Family("attention_fwd", shapes.attention, llm.SDPA),
    Family("attention_fwd", shapes.sparse_attention, llm.SDPA, kind="windows and ragged batches"),
    Family("attention_bwd", with_small_heads(shapes.attention), llm.SDPA_GRADIENT),
    Family(
        "attention_bwd",
        with_small_heads(shapes.sparse_attention),
        llm.SDPA_GRADIENT,
        kind="windows and ragged batches",
    ),
    Family("paged_attention", shapes.paged_attention, llm.CACHE_COPY),
    Family("rmsnorm", shapes.rms_norm, llm.compiled(llm.rmsnorm), [llm.STEP_COPY]),
    Family("rope", shapes.rope, llm.compiled(llm.rope), [llm.STEP_COPY]),
    Family("silu_mul", shapes.silu_mul, llm.compiled(llm.silu_mul), [llm.STEP_COPY]),
]


def compare(family: Family, seed: int, count: int, bench: Bench) -> Comparison:
    print(f"{family.title}: {count} to time", file=sys.stderr, flush=True)
    # Each op has a generator of its own, so its shapes do not depend on which others are run.
    random = Random(f"{family.title} {seed}")
    problems = [family.draw(random) for _ in range(count)]
    peers = [family.peer, *family.other_peers]
    variants = [variant for peer in peers for variant in peer.variants]
    cases = bench.measure_problems(family.op, problems, variants)
    rows = zip(cases, map(bench.measured, cases), *(peer.timings(cases, bench) for peer in peers))
    worst_first = sorted(rows, key=lambda row: speed(row[1], row[2]) or -math.inf)
    cases_in_order, ours, *theirs = zip(*worst_first)
    return Comparison(Workload(family.title, [], peers), cases_in_order, ours, theirs)


def run(arguments: argparse.Namespace, families: Sequence[Family]) -> int:
    bench = Bench(Profiler(arguments.bundle), arguments.timing)
    comparisons = (compare(each, arguments.seed, arguments.count, bench) for each in families)
    return report(comparisons, bench, arguments.out)


def main() -> int:
    ops = list(dict.fromkeys(family.op for family in FAMILIES))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundle", type=Path)
    parser.add_argument("out", type=Path, help="a folder for the tables and the profiler's rows")
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--count", type=int, default=24, help="shapes to draw for each op")
    parser.add_argument("--op", action="append", choices=ops, help="may be repeated")
    parser.add_argument("--timing", choices=["standard", "short"], default="standard")
    arguments = parser.parse_args()
    if arguments.count < 1:
        parser.error("--count must be at least 1")
    try:
        return run(arguments, [each for each in FAMILIES if each.op in (arguments.op or ops)])
    except ProfilerError as error:
        print(error, file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
