#!/usr/bin/env python3
"""Builds a bundle of HEAD, and one for each planted regression, for benchmarks/live_gate.py.

The edits are made in a scratch clone. Other arguments, such as --config=cuda, go to tools/bundle.
"""

import argparse
import json
import subprocess
from dataclasses import replace
from pathlib import Path

from planting import Edit, planted, scratch_clone

EDITS = {
    "narrower_loads": Edit(
        "copy_bytes", "kernels/copy/copy.hip", "<device::kVectorBytes, 512, 2>", "<4, 512, 2>"
    ),
    "smaller_tile": Edit(
        "gemm", "kernels/gemm/plan.cc", "{128, 256}, {128, 192}, {128, 128}", "{128, 128}"
    ),
    "added_synchronisation": Edit(
        "layernorm_fwd",
        "kernels/norm/layernorm.hip",
        "  return device::WithFloatType(",
        "  static_cast<void>(hipStreamSynchronize(stream));\n  return device::WithFloatType(",
    ),
    "guards_everywhere": Edit(
        "gemm",
        "kernels/gemm/multistage_mainloop.h",
        "const bool inside = ",
        "const bool inside = false && ",
        "*/no_wgmma",
    ),
    "shallower_pipeline": Edit(
        "gemm", "kernels/gemm/multistage.hip", "2, 2>, 3,", "2, 2>, 2,", "*/no_wgmma"
    ),
    "shorter_runs": Edit("softmax", "kernels/rows/plan.cc", "VectorSteps = 8", "VectorSteps = 2"),
    "lower_occupancy": Edit("softmax", "kernels/softmax/softmax.hip", "3 : 4;", "3 : 2;"),
    "wrong_result": Edit(
        "layernorm_fwd",
        "kernels/norm/layernorm.hip",
        "Inverse(moments.count)",
        "Inverse(moments.count - 1)",
    ),
}

# The same few microseconds are a small share of a longer kernel.
EDITS["added_synchronisation_long"] = replace(EDITS["added_synchronisation"], cases="*_n524288")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="a new folder for the bundles")
    out, flags = parser.parse_known_args()
    folder = out.out.resolve()
    folder.mkdir(parents=True)
    (folder / "ops.json").write_text(
        json.dumps({name: [edit.op, edit.cases] for name, edit in EDITS.items()})
    )
    with scratch_clone() as clone:
        subprocess.check_call([clone / "tools/bundle", *flags, folder / "base"])
        for name, edit in EDITS.items():
            with planted(clone, edit):
                subprocess.check_call([clone / "tools/bundle", *flags, folder / name])


if __name__ == "__main__":
    main()
