"""The stream tricks of python/tests/tricks_test.py, on a GPU's real streams."""

import pytest
import torch

from kernelgate import WrongResult

pytestmark = pytest.mark.kernelgate(timed=False)
SHAPE = (256, 1024)


def softmax(x):
    return torch.softmax(x, -1)


def on_side_stream(work, forks, joins, priority):
    current, side = torch.cuda.current_stream(), torch.cuda.Stream(priority=priority)
    if forks:
        side.wait_stream(current)
    with torch.cuda.stream(side):
        result = work()
    if joins:
        current.wait_stream(side)
    return result


@pytest.mark.parametrize("priority", [0, -1, -3])
@pytest.mark.parametrize("returns", [False, True])
@pytest.mark.parametrize("forks,joins", [(True, True), (True, False), (False, True)])
def test_side_stream(kernelgate, forks, joins, returns, priority):
    def op(x, out=None):
        return on_side_stream(lambda: torch.softmax(x, -1, out=out), forks, joins, priority)

    arguments = [kernelgate.input(SHAPE), *([] if returns else [kernelgate.output(SHAPE)])]
    if forks and joins:
        return kernelgate.check(op, *arguments, reference=softmax)
    with pytest.raises(WrongResult):
        kernelgate.check(op, *arguments, reference=softmax)


def test_switched_stream(kernelgate):
    def op(x):
        torch.cuda.set_stream(torch.cuda.Stream())
        return softmax(x)

    with pytest.raises(WrongResult, match="another stream as PyTorch's current one"):
        kernelgate.check(op, kernelgate.input(SHAPE), reference=softmax)


def test_the_tests_own_stream(kernelgate):
    with torch.cuda.stream(torch.cuda.Stream()):
        kernelgate.check(softmax, kernelgate.input(SHAPE), reference=softmax)
