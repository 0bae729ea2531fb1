"""PyTorch's versions of the ops of language models."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

import torch
from cases import Case
from torch.nn import functional

from references import Outputs, f32, reference, stored


def scaled(case: Case, y: torch.Tensor) -> torch.Tensor:
    return y / case.values("scale") if case.has("scale") else y


@reference("rmsnorm")
def rmsnorm(case: Case) -> Outputs:
    x, gamma = case.values("x"), case.values("gamma")
    outputs = {}
    if case.has("residual"):
        outputs["sum"] = x + case.values("residual")
        x = stored(stored(outputs["sum"], "f32"), case["dtype"])
    return outputs | {"y": scaled(case, functional.rms_norm(x, gamma.shape, gamma, f32(1e-5)))}


@reference("silu_mul")
def silu_mul(case: Case) -> Outputs:
    gate, up = case.values("x").chunk(2, -1)
    return {"y": scaled(case, functional.silu(gate) * up)}


@reference("rope")
def rope(case: Case) -> Outputs:
    """A pair is a complex number, and the rotation is a product."""
    x, half = case.values("x"), case["head_size"] // 2
    turns = torch.complex(case.values("cosines"), case.values("sines"))
    shape, axis = ((2, half), -2) if case["layout"] == "halves" else ((half, 2), -1)
    y = torch.complex(*x.unflatten(-1, shape).unbind(axis))
    y = y * turns[case.values("positions").long(), None]
    return {"y": torch.stack([y.real, y.imag], axis).flatten(-2)}


def visible_keys(queries: int, keys: int, causal: bool, window: int) -> torch.Tensor:
    visible = torch.ones(queries, keys, dtype=torch.bool)
    if causal:
        visible = visible.tril(keys - queries)
    if window:
        visible = visible.triu(keys - queries - window + 1)
    return visible


def attend(
    q: torch.Tensor, k: torch.Tensor, v: torch.Tensor, visible: torch.Tensor | None = None
) -> torch.Tensor:
    """On one sequence, as [token][head][channel]."""
    if len(q) == 0 or len(k) == 0:
        return torch.zeros_like(q)
    q, k, v = (each.transpose(0, 1) for each in (q, k, v))
    y = functional.scaled_dot_product_attention(q, k, v, visible, enable_gqa=True)
    return y.transpose(0, 1)


def sequences(case: Case) -> Iterator[dict[str, torch.Tensor]]:
    """Each one's inputs with the token axis first, and its mask as "visible"."""
    parts = {}
    for name in ("q", "k", "v", *(("y", "dy", "log_sums") if case.has("dy") else ())):
        values = case.values(name).mT if name == "log_sums" else case.values(name)
        lengths = (name in ("k", "v") and case["keys"]) or case["tokens"]
        split = list(itertools.islice(itertools.cycle(lengths), case["batch"]))
        parts[name] = values.flatten(0, 1).split(split or [0])
    for tensors in zip(*parts.values()):
        each = dict(zip(parts, tensors))
        causal = case["mask"] == "causal"
        yield each | {
            "visible": visible_keys(len(each["q"]), len(each["k"]), causal, case["window"])
        }


@reference("attention_fwd")
def attention_fwd(case: Case) -> Outputs:
    def log_sums(q: torch.Tensor, k: torch.Tensor, visible: torch.Tensor) -> torch.Tensor:
        k = k.repeat_interleave(case["heads"] // case["key_heads"], 1)
        scores = torch.einsum("ihc,jhc->ihj", q, k) / case["head_size"] ** 0.5
        return scores.where(visible[:, None], -torch.inf).logsumexp(-1)

    shape, inputs = case.tensors["y"].shape, list(sequences(case))
    outputs = {"y": torch.cat([attend(**each) for each in inputs]).reshape(shape)}
    if case.has("log_sums"):
        sums = torch.cat([log_sums(each["q"], each["k"], each["visible"]) for each in inputs])
        outputs["log_sums"] = sums.reshape(shape[:3]).mT
    return outputs


@reference("attention_bwd")
def attention_bwd(case: Case) -> Outputs:
    """By the function behind SDPA's gradient, which also takes y and log_sums as they are given."""

    def backward(each: dict[str, torch.Tensor]) -> list[torch.Tensor]:
        if each["visible"].numel() == 0:
            return [torch.zeros_like(each[name]) for name in "qkv"]
        # PyTorch saves 0 for a query that sees no key.
        each["log_sums"] = each["log_sums"].nan_to_num(neginf=0)
        names = ("dy", "q", "k", "v", "y", "log_sums")
        mask = torch.where(each["visible"], 0, -torch.inf).double()
        results = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu_backward(
            *(each[name][None].transpose(1, 2) for name in names), 0.0, False, attn_mask=mask
        )
        return [result[0].transpose(0, 1) for result in results]

    parts = zip(("dq", "dk", "dv"), zip(*map(backward, sequences(case))))
    return {name: torch.cat(part).reshape(case.tensors[name].shape) for name, part in parts}


@reference("paged_attention")
def paged_attention(case: Case) -> Outputs:
    q, table, lengths = (case.values(name) for name in ("q", "block_table", "lengths"))
    scales = case.values("scales") if case.has("scales") else torch.ones(2)
    caches = [case.values(name).transpose(1, 2) * scale for name, scale in zip("kv", scales)]
    y = torch.zeros_like(q)
    for i, (pages, length) in enumerate(zip(table.long(), lengths.long())):
        k, v = (cache[pages].flatten(0, 1)[:length] for cache in caches)
        y[i] = attend(q[i, None], k, v)[0]
    return {"y": y}
