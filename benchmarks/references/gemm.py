"""PyTorch's versions of the GEMMs."""

import torch
from cases import Case

from references import Outputs, reference


@reference("gemm")
def gemm(case: Case) -> Outputs:
    c = case.values("a") @ case.values("b")
    return {"c": c.long().to(torch.int8) if case["dtype"] == "i8" else c}
