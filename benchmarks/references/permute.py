"""PyTorch's versions of the permutations."""

from cases import Case

from references import Outputs, f32, reference, stored


@reference("permute_scale")
def permute_scale(case: Case) -> Outputs:
    return {"y": stored(case.values("x") * f32(case["scale"]), "f32")}


@reference("transpose")
def transpose(case: Case) -> Outputs:
    return {"y": case.values("x").permute(0, 2, 3, 4, 1)}
