"""Right kernels must pass in 16 bits, and fail once their results are 2% too large.

The factors of the bounds were not chosen on these. Half are PyTorch's own, against its formulas.
"""

import pytest
import torch
import torch.nn.functional as F
import triton_kernels
from torch.nn.attention import SDPBackend, sdpa_kernel

from kernelgate import WrongResult

pytestmark = pytest.mark.kernelgate(timed=False)


def plain_attention(q, k, v):
    scores = q.float() @ k.float().mT / q.shape[-1] ** 0.5
    scores = scores.masked_fill(torch.ones_like(scores).triu(1) > 0, -torch.inf)
    return (scores.softmax(-1) @ v.float()).to(q.dtype)


def fused_attention(backend):
    def op(q, k, v):
        with sdpa_kernel(backend):
            return F.scaled_dot_product_attention(q, k, v, is_causal=True)

    return op


def rounded_once(function):
    return lambda *inputs: function(*(each.float() for each in inputs)).to(inputs[0].dtype)


def layer_norm(x, weight):
    return (x - x.mean(-1, True)) * (x.var(-1, False, True) + 1e-5).rsqrt() * weight


def rms_norm(x, weight):
    return x * (x.square().mean(-1, True) + 1e-5).rsqrt() * weight


def convolve(x, weight):
    return (weight.flatten(1) @ F.unfold(x, 3)).unflatten(-1, (30, 30))


def gradient(function):
    def op(x, weight, upstream):
        x = x.detach().requires_grad_()
        return torch.autograd.grad(function(x, weight), x, upstream)[0]

    return op


def fused_layer_norm(x, weight):
    return F.layer_norm(x, weight.shape, weight)


ROWS, HEADS = [(512, 1000), 1000], [(2, 4, 512, 64)] * 3
MATRICES = [(256, 2048), (2048, 192)]
ON_ROWS = {
    "rms_norm": rms_norm,
    "layer_norm": layer_norm,
    "softmax": lambda x, _: x.softmax(-1),
    "gelu": lambda x, weight: F.gelu(x, approximate="tanh") * weight,
    "silu": lambda x, weight: F.silu(x) * weight,
    "cumsum": lambda x, weight: (x * weight).cumsum(-1),
}
KERNELS = {
    "triton_matmul": (triton_kernels.matmul, torch.matmul, MATRICES),
    "triton_split_matmul": (lambda a, b: triton_kernels.matmul(a, b, 8), torch.matmul, MATRICES),
    "triton_attention": (triton_kernels.attention, plain_attention, HEADS),
    **{
        f"triton_{name}": (triton_kernels.on_rows(name), rounded_once(function), ROWS)
        for name, function in ON_ROWS.items()
    },
    "flash_attention": (fused_attention(SDPBackend.FLASH_ATTENTION), plain_attention, HEADS),
    "efficient_attention": (fused_attention(SDPBackend.EFFICIENT_ATTENTION), plain_attention, HEADS),
    "matmul": (torch.matmul, rounded_once(torch.matmul), [(3, 16384), (16384, 100)]),
    "convolution": (F.conv2d, rounded_once(convolve), [(4, 32, 32, 32), (16, 32, 3, 3)]),
    "fused_layer_norm": (fused_layer_norm, layer_norm, ROWS),
    "layer_norm_in_steps": (layer_norm, fused_layer_norm, ROWS),
    "rms_norm_in_steps": (rms_norm, rounded_once(rms_norm), [(3, 100), 100]),
    "layer_norm_gradient": (gradient(layer_norm), gradient(fused_layer_norm), [*ROWS, ROWS[0]]),
    "loss_in_steps": (lambda x, y: (x - y).square().mean(), rounded_once(F.mse_loss), [999, 999]),
}


@pytest.mark.parametrize("scale", [1, 1.02])
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16], ids=str)
@pytest.mark.parametrize("name", KERNELS)
def test_precision(kernelgate, name, dtype, scale):
    op, reference, shapes = KERNELS[name]
    inputs = [kernelgate.input(each, dtype, range=(-2, 2)) for each in shapes]
    if scale == 1:
        return kernelgate.check(op, *inputs, reference=reference)
    with pytest.raises(WrongResult):
        kernelgate.check(lambda *each: op(*each) * scale, *inputs, reference=reference)
