"""PyTorch's version of the copy."""

from cases import Case

from references import Outputs, reference


@reference("copy_bytes")
def copy_bytes(case: Case) -> Outputs:
    return {"y": case.values("x")}
