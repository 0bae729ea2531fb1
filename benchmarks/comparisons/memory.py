"""The copy that is the other ops' yardstick.

PyTorch's copy is the runtime's, so their two times also show that the two timers agree.
"""

from cases import Case

from comparisons import Call, PyTorch, Variant, Workload, random_tensor


def copy(case: Case) -> Call:
    x, y = random_tensor(case, "x"), random_tensor(case, "y")
    return lambda: y.copy_(x)


WORKLOADS = [Workload("copy_bytes", ["copy_bytes/*"], [Variant("runtime"), PyTorch(copy)])]
