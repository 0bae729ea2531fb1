"""PyTorch's version of reduce."""

import torch
from cases import Case

from references import Outputs, reference


@reference("reduce")
def reduce(case: Case) -> Outputs:
    axes, op = sorted(case["axes"]), case["op"]
    rows = case.values("x").movedim(axes, list(range(-len(axes), 0))).flatten(-len(axes))
    if op in ("sum", "mean"):
        return {"y": rows.sum(-1) if op == "sum" else rows.mean(-1)}
    extreme = torch.min if op == "min" else torch.max
    y, index = extreme(rows.abs() if op == "absmax" else rows, -1)
    return {"y": y, "index": index} if case.has("index") else {"y": y}
