"""PyTorch's version of layernorm."""

import torch
from cases import Case

from references import Outputs, f32, reference


@reference("layernorm_fwd")
def layernorm_fwd(case: Case) -> Outputs:
    x, gamma, beta = (case.values(name) for name in ("x", "gamma", "beta"))
    y, mean, inverse_deviation = torch.native_layer_norm(x, [case["n"]], gamma, beta, f32(1e-4))
    if not case.has("mean"):
        return {"y": y}
    return {"y": y, "mean": mean.flatten(), "inverse_deviation": inverse_deviation.flatten()}
