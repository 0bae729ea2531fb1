"""PyTorch's version of softmax."""

import torch
from cases import Case

from references import Outputs, f32, reference


@reference("softmax")
def softmax(case: Case) -> Outputs:
    axes = case["axes"]
    last = list(range(-len(axes), 0))
    x = case.values("x").movedim(axes, last)
    y = torch.softmax(x.flatten(-len(axes)), -1).reshape(x.shape).movedim(last, axes)
    y = f32(case["alpha"]) * (127 if case["dtype"] == "i8" else 1) * y
    return {"y": y + f32(case["beta"]) * case.values("y") if case["beta"] != 0 else y}
