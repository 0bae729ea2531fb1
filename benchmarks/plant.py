#!/usr/bin/env python3
"""Builds a bundle of HEAD, and one for each planted regression, for benchmarks/live_gate.py.

The edits are made in a scratch clone. Other arguments, such as --config=cuda, go to tools/bundle.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


@dataclass(frozen=True)
class Edit:
    op: str
    path: str
    old: str
    new: str
    cases: str = "*"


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
        "kernels/gemm/async_loop.h",
        "const bool inside = ",
        "const bool inside = false && ",
        "*/no_wgmma",
    ),
    "shallower_pipeline": Edit(
        "gemm", "kernels/gemm/async.hip", "2, 2>, 3,", "2, 2>, 2,", "*/no_wgmma"
    ),
    "shorter_runs": Edit(
        "layernorm_fwd", "kernels/rows/plan.cc", "PacketSteps = 8", "PacketSteps = 4"
    ),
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
    with tempfile.TemporaryDirectory() as scratch:
        clone = Path(scratch)
        subprocess.check_call(["git", "clone", "--quiet", ROOT, clone])
        if (ROOT / "user.bazelrc").exists():
            shutil.copy(ROOT / "user.bazelrc", clone)
        try:
            subprocess.check_call([clone / "tools/bundle", *flags, folder / "base"])
            for name, edit in EDITS.items():
                source = clone / edit.path
                text = source.read_text()
                if text.count(edit.old) != 1:
                    sys.exit(f"{name}: {edit.path} does not hold '{edit.old}' exactly once")
                source.write_text(text.replace(edit.old, edit.new))
                subprocess.check_call([clone / "tools/bundle", *flags, folder / name])
                source.write_text(text)
        finally:
            subprocess.call(["tools/bazel", "clean", "--expunge"], cwd=clone)


if __name__ == "__main__":
    main()
