"""The models as one would write them in PyTorch, for both the references and the comparisons."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from cases import Case
from references import f32
from torch import Tensor

Layout = Callable[[Tensor], Tensor]

NORM_EPSILON = f32(1e-5)
BATCH_NORM_EPSILON = f32(1e-3)
# Of MobileNet-V3 small's blocks. Those before the fourth use ReLU.
STRIDES = (2, 2, 1, 2, 1, 1, 1, 1, 2, 1, 1)


class Net:
    """Loads each of a case's tensors once, in the layout that PyTorch wants."""

    def __init__(self, case: Case, load: Callable[[str], Tensor]) -> None:
        self.case = case
        self.load = load
        self.training = case.params.get("step") == "training"
        self.tensors: dict[str, Any] = {}
        # By layer, what it gave; kept only if this is a dictionary.
        self.outputs: dict[str, Tensor] | None = None

    def once(self, name: str, make: Callable[[], Any]) -> Any:
        if name not in self.tensors:
            self.tensors[name] = make()
        return self.tensors[name]

    def weight(self, layer: str, leaf: str, layout: Layout = lambda x: x) -> Tensor:
        def make() -> Tensor:
            # An unfused layer's parts own its bias and its norm.
            names = [f"{layer}{part}.{leaf}" for part in ("", ".add_bias", ".norm")]
            loaded = self.load(next(name for name in names if self.case.has(name)))
            return layout(loaded).contiguous().requires_grad_(self.training)

        return self.once(f"{layer}.{leaf}", make)

    def note(self, layer: str, y: Tensor, layout: Layout = lambda x: x) -> Tensor:
        if self.outputs is not None:
            self.outputs[layer] = layout(y)
        return y

    def linear(self, layer: str, x: Tensor, layout: Layout = lambda x: x) -> Tensor:
        return F.linear(x, self.weight(layer, "w", layout), self.weight(layer, "bias"))

    def filters(self, layer: str) -> Tensor:
        return self.weight(
            layer, "w", lambda w: w[:, :, None, None] if w.dim() == 2 else w.permute(3, 2, 0, 1)
        )

    def images(self) -> Tensor:
        return self.once("x", lambda: self.load("x").permute(0, 3, 1, 2).contiguous())


def channels_last(x: Tensor) -> Tensor:
    return x.permute(0, 2, 3, 1)


def ffn(net: Net) -> Tensor:
    x = net.once("x", lambda: net.load("x"))
    return net.note("fc2", net.linear("fc2", net.note("fc1", F.relu(net.linear("fc1", x)))))


def lenet(net: Net) -> Tensor:
    x = net.images()
    for number in "12":
        x = F.conv2d(x, net.filters(f"conv{number}"), net.weight(f"conv{number}", "bias"))
        x = net.note(f"pool{number}", F.max_pool2d(F.relu(x), 2), channels_last)
    x = net.linear("fc1", x.flatten(1), lambda w: w.view(-1, 16, 16).transpose(1, 2).flatten(1))
    return net.note("fc3", net.linear("fc3", F.relu(net.linear("fc2", F.relu(x)))))


def mobilenet_v3(net: Net) -> Tensor:
    def conv(layer: str, x: Tensor, stride: int = 1) -> Tensor:
        w = net.filters(layer)
        x = F.conv2d(x, w, None, stride, w.shape[-1] // 2, groups=x.shape[1] // w.shape[1])
        norm = [net.weight(layer, leaf) for leaf in ("mean", "variance", "gamma", "beta")]
        return F.batch_norm(x, *norm, eps=BATCH_NORM_EPSILON)

    x = F.hardswish(conv("stem", net.images(), 2))
    for number, stride in enumerate(STRIDES):
        block, activation = f"blocks.{number}.", F.relu if number < 3 else F.hardswish
        h = activation(conv(block + "expand", x)) if net.case.has(block + "expand.w") else x
        h = activation(conv(block + "depthwise", h, stride))
        if number not in (1, 2):
            gate = F.relu(net.linear(block + "squeeze", h.mean((2, 3))))
            h = h * F.hardsigmoid(net.linear(block + "excite", gate))[:, :, None, None]
        h = conv(block + "project", h)
        x = h + x if stride == 1 and h.shape == x.shape else h
        net.note(block + "project", x, channels_last)
    x = F.hardswish(net.linear("fc1", F.hardswish(conv("widen", x)).mean((2, 3))))
    return net.note("fc2", net.linear("fc2", x))


def tinyllama(net: Net) -> Tensor:
    case = net.case
    tokens, heads, key_heads = case["tokens"], case["heads"], case["key_heads"]
    size, words = case["width"] // heads, net.weight("embed", "words")

    def angles() -> list[Tensor]:
        speeds = 10000 ** (-torch.arange(0, size, 2, dtype=torch.float64) / size)
        turns = torch.outer(torch.arange(tokens), speeds).repeat(1, 2)
        return [each.float().to(words) for each in (turns.cos(), turns.sin())]

    def normed(layer: str, x: Tensor) -> Tensor:
        return F.rms_norm(x, x.shape[-1:], net.weight(layer, "gamma"), NORM_EPSILON)

    cosines, sines = net.once("angles", angles)
    x = F.embedding(net.once("ids", lambda: net.load("ids").long()), words)
    for number in range(case["blocks"]):
        block = f"blocks.{number}."
        qkv = F.linear(normed(block + "norm1", x), net.weight(block + "qkv", "w"))
        qk, v = qkv.view(1, tokens, -1, size).transpose(1, 2).tensor_split([-key_heads], dim=1)
        low, high = qk.chunk(2, -1)
        q, k = (qk * cosines + torch.cat([-high, low], -1) * sines).tensor_split([heads], dim=1)
        if x.dtype == torch.float32:  # PyTorch's fused kernel for it takes no shared heads
            k, v = (each.repeat_interleave(heads // key_heads, 1) for each in (k, v))
        h = F.scaled_dot_product_attention(q, k, v, is_causal=True, enable_gqa=k.shape != q.shape)
        x = x + F.linear(h.transpose(1, 2).reshape(tokens, -1), net.weight(block + "out", "w"))
        h = F.linear(normed(block + "norm2", x), net.weight(block + "gate_up", "w"))
        gate, up = h.chunk(2, -1)
        x = x + F.linear(F.silu(gate) * up, net.weight(block + "down", "w"))
        net.note(block + "down", x)
    return net.note("head", F.linear(normed("norm", x), net.weight("head", "w")))


def transformer_encoder(net: Net) -> Tensor:
    """The probabilities, or in a training step the loss."""
    case = net.case
    batch, tokens = case["batch"], case["tokens"]

    def normed(layer: str, x: Tensor) -> Tensor:
        gamma, beta = net.weight(layer, "gamma"), net.weight(layer, "beta")
        return F.layer_norm(x, x.shape[-1:], gamma, beta, NORM_EPSILON)

    ids = net.once("ids", lambda: net.load("ids").long().view(tokens, batch).T.contiguous())
    x = (
        F.embedding(ids, net.weight("embed", "words")) + net.weight("embed", "places")[:tokens]
    ) / 2
    for number in range(case["blocks"]):
        block = f"blocks.{number}."
        qkv = net.linear(block + "qkv", normed(block + "norm1", x))
        q, k, v = qkv.view(batch, tokens, case["heads"], 3, -1).transpose(1, 2).unbind(3)
        h = F.scaled_dot_product_attention(q, k, v).transpose(1, 2).flatten(2)
        x = x + net.linear(block + "out", h)
        h = F.gelu(net.linear(block + "fc1", normed(block + "norm2", x)))
        x = net.note(block + "fc2", x + net.linear(block + "fc2", h), lambda y: y.transpose(0, 1))
    logits = net.linear("head", x[:, -1])
    if not net.training:
        return net.note("softmax", logits.softmax(-1))
    labels = net.once("labels", lambda: net.load("labels").long())
    return net.note("loss", F.cross_entropy(logits, labels))


def weight_gradients(net: Net, loss: Tensor) -> dict[str, Tensor]:
    leaves = {name: each for name, each in net.tensors.items() if each.requires_grad}
    return dict(zip(leaves, torch.autograd.grad(loss, list(leaves.values()))))


MODELS = {
    model.__name__: model for model in (ffn, lenet, mobilenet_v3, tinyllama, transformer_encoder)
}
