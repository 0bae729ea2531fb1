"""The derived bounds accept right kernels that compute differently, and reject subtle bugs."""

import pytest
import torch
import torch.nn.functional as F
from support import fixture

from kernelgate import CouldNotJudge, WrongResult

f64, f32, f16, bf16 = torch.float64, torch.float32, torch.float16, torch.bfloat16


def check(op, reference, shapes, dtype, seed=1, **options):
    gate = fixture(seed=seed)
    gate.check(op, *[gate.input(each, dtype) for each in shapes], reference=reference, **options)


def accumulator(x):
    return x if x.dtype == f64 else x.float()


def matmul_in_order(a, b, step=1):
    total = 0
    for k in range(0, a.shape[1], step):
        total = total + accumulator(a[:, k : k + step]) @ accumulator(b[k : k + step])
    return total.to(a.dtype)


def dot_in_order(x, y):
    terms = (accumulator(x) * accumulator(y)).numpy()
    return torch.tensor(terms.cumsum()[-1]).to(x.dtype)


def softmax_in_base_2(x):
    wide = accumulator(x)
    powers = torch.exp2((wide - wide.amax(-1, keepdim=True)) * 1.4426950408889634)
    return (powers * powers.sum(-1, keepdim=True).reciprocal()).to(x.dtype)


def attention(q, k, v):
    return F.scaled_dot_product_attention(q, k, v, is_causal=True)


def attention_with_rounded_weights(q, k, v):
    scores = accumulator(q) @ accumulator(k).mT / q.shape[-1] ** 0.5
    scores = scores.masked_fill(torch.ones_like(scores).triu(1) > 0, -torch.inf)
    powers = (scores - scores.amax(-1, keepdim=True)).exp()
    weighted = accumulator(powers.to(q.dtype)) @ accumulator(v)
    return (weighted / powers.sum(-1, keepdim=True)).to(q.dtype)


def rms_norm_with_casts(x):
    wide = x.to(torch.float32)
    return (wide * torch.rsqrt(wide.float().pow(2).mean(-1, keepdim=True) + 1e-6)).to(x.dtype)


def rms_norm_by_division(x):
    wide = accumulator(x)
    return (wide / (wide.square().sum(-1, keepdim=True) / x.shape[-1] + 1e-6).sqrt()).to(x.dtype)


def rotate(x, cos, sin):
    a, b = x.chunk(2, -1)
    return torch.cat([a * cos - b * sin, b * cos + a * sin], -1)


def rotate_in_f32(x, cos, sin):
    return rotate(x.float(), cos.float(), sin.float()).to(x.dtype)


RIGHT = {
    "rotary": (rotate, rotate_in_f32, [(256, 64), 32, 32]),
    "matmul": (matmul_in_order, torch.matmul, [(9, 256), (256, 17)]),
    "dot": (dot_in_order, torch.dot, [8192, 8192]),
    "softmax": (softmax_in_base_2, lambda x: torch.softmax(x, -1), [(3, 4099)]),
    "attention": (attention_with_rounded_weights, attention, [(2, 128, 32)] * 3),
    "silu": (lambda x, y: x * torch.sigmoid(x) * y, lambda x, y: F.silu(x) * y, [999, 999]),
    "rms_norm": (rms_norm_by_division, rms_norm_with_casts, [(7, 500)]),
}


@pytest.mark.parametrize("dtype", [f32, f16, bf16])
@pytest.mark.parametrize("name", RIGHT)
def test_another_order_of_operations_passes(name, dtype):
    check(*RIGHT[name], dtype)


def test_float64_passes():
    check(*RIGHT["matmul"], f64)


def test_a_scalar_passes_whatever_the_luck():
    for seed in range(10):
        check(*RIGHT["dot"], f32, seed)


def as_tf32(x):
    return (x.view(torch.int32) + 0x1000 & ~0x1FFF).view(f32)


def matmul_in_f16(a, b):
    return sum(a[:, k, None] * b[k] for k in range(len(b)))


MATRICES = [(16, 1024), (1024, 16)]
WRONG = {
    "a lost term, f32": (lambda a, b: a[:, 1:] @ b[1:], torch.matmul, MATRICES, f32),
    "a lost term, f16": (lambda a, b: a[:, 1:] @ b[1:], torch.matmul, MATRICES, f16),
    "a lost term, bf16": (lambda a, b: a[:, 1:] @ b[1:], torch.matmul, MATRICES, bf16),
    "a lost term of a scalar": (lambda x, y: x[1:] @ y[1:], torch.dot, [8192, 8192], f32),
    "TF32": (lambda a, b: as_tf32(a) @ as_tf32(b), torch.matmul, MATRICES, f32),
    "an f16 accumulator": (matmul_in_f16, torch.matmul, MATRICES, f16),
    "f32 for f64": (lambda x: x.float().exp().double(), torch.exp, [500], f64),
    "another GELU": (lambda x: F.gelu(x, approximate="tanh"), F.gelu, [500], f32),
    "the wrong variance": (lambda x: x.var(-1, correction=0), lambda x: x.var(-1), [(9, 999)], f32),
    "a softmax that overflows": (
        lambda x: x.exp() / x.exp().sum(-1, keepdim=True),
        lambda x: torch.softmax(x, -1),
        [(4, 100)],
        f32,
    ),
    "a maximum that starts at 0": (
        lambda x: x.amax(-1).clamp(min=0),
        lambda x: x.amax(-1),
        [(9, 100)],
        f32,
    ),
}


@pytest.mark.parametrize("name", WRONG)
def test_a_bug_fails(name):
    with pytest.raises(WrongResult, match="checked elements of result are wrong"):
        check(*WRONG[name])


def test_a_module_with_weights_is_a_reference():
    layer = torch.nn.Sequential(torch.nn.Linear(64, 32), torch.nn.LayerNorm(32)).to(bf16)

    def op(x, bias=layer[0].bias):
        return layer[1](x @ layer[0].weight.T + bias)

    check(op, layer, [(8, 64)], bf16)
    assert layer[0].weight.dtype == bf16
    assert torch.get_default_dtype() == f32
    with pytest.raises(WrongResult):
        check(lambda x: op(x, 0), layer, [(8, 64)], bf16)


def test_the_audit_refuses_a_bound_that_would_pass_anything():
    def cancels(x):
        return x + 4096 - 4096

    with pytest.raises(CouldNotJudge, match="too loose to trust: it accepts zeros"):
        check(cancels, cancels, [500], f16)
    with pytest.raises(CouldNotJudge, match="too loose to trust"):
        check(torch.neg, torch.neg, [500], f32, tolerance=(2, 0))


def test_a_reference_with_no_float64_needs_a_tolerance():
    def only_f32(x):
        assert x.dtype == f32, "only float32"
        return x * 3

    with pytest.raises(CouldNotJudge, match=r"fails in float64 \(only float32(.|\n)*tolerance="):
        check(lambda x: x + x + x, only_f32, [500], f32)
    check(lambda x: x + x + x, only_f32, [500], f32, tolerance=(0, 1e-6))
    with pytest.raises(WrongResult):
        check(lambda x: x * 3.0001, only_f32, [500], f32, tolerance=(0, 1e-6))


@pytest.mark.parametrize("dtype", [torch.int8, torch.float8_e4m3fn])
def test_a_quantized_output_may_round_a_tie_either_way(dtype):
    def run(op):
        gate = fixture()
        x = gate.input(50_000, range=(-1, 1))
        gate.check(op, gate.output(50_000, dtype), x, reference=lambda x: x / 0.01)

    rounded = torch.round if dtype == torch.int8 else torch.positive
    run(lambda out, x: out.copy_(rounded(x * 100)))
    with pytest.raises(WrongResult):
        run(lambda out, x: out.copy_(rounded(x * 101)))


def quantize(x, dtype, by_reciprocal=False, rounded=torch.round):
    x = x.float()
    peak = x.abs().amax(-1, keepdim=True)
    top = 127 if dtype == torch.int8 else 448
    scaled = x * (top / peak) if by_reciprocal else x / (peak / top)
    return (rounded(scaled) if dtype == torch.int8 else scaled).to(dtype), peak / top


@pytest.mark.parametrize("dtype", [f32, f16])
def test_a_tie_frees_only_its_own_integer(dtype):
    def run(**options):
        gate = fixture()
        x = gate.input((256, 512), dtype, range=(-1, 1))
        gate.check(
            lambda x: quantize(x, torch.int8, **options),
            x,
            reference=lambda x: quantize(x, torch.int8),
        )

    run(by_reciprocal=True)
    with pytest.raises(WrongResult):
        run(rounded=torch.trunc)


@pytest.mark.parametrize("dtype", [f32, bf16])
@pytest.mark.parametrize("narrow", [torch.int8, torch.float8_e4m3fn])
def test_quantizing_inside_a_reference_does_not_loosen_the_bound(dtype, narrow):
    def linear(x, weight, by_reciprocal=False, factor=1):
        values, scale = quantize(x, narrow, by_reciprocal)
        return (values.float() @ weight.float() * scale * factor).to(dtype)

    def run(factor):
        gate = fixture()
        inputs = [gate.input(shape, dtype, range=(-1, 1)) for shape in [(128, 256), (256, 64)]]
        gate.check(lambda x, w: linear(x, w, True, factor), *inputs, reference=linear)

    run(1)
    with pytest.raises(WrongResult):
        run(1.1)


def test_exact_ties_round_as_the_reference_does():
    check(lambda x: x.round(), torch.round, [5000], bf16)
    with pytest.raises(WrongResult):
        check(lambda x: (x.float() + 0.5).floor().to(bf16), torch.round, [5000], bf16)


@pytest.mark.parametrize("fill", [lambda x: -1e4, lambda x: torch.finfo(x.dtype).min])
def test_a_mask_does_not_loosen_the_bound(fill):
    def masked(x):
        return (x * 0.3).masked_fill(torch.ones(64, 64).triu(1) > 0, fill(x))

    check(masked, masked, [(64, 64)], f32)
    with pytest.raises(WrongResult, match="checked elements of result are wrong"):
        check(lambda x: masked(x.half().float()), masked, [(64, 64)], f32)


def test_a_reference_may_reuse_its_buffer():
    buffer = torch.empty(9)
    check(torch.neg, lambda x: buffer.__setitem__(..., -x) or buffer, [9], f32)


def test_integers_are_exact():
    check(lambda x: x.argsort(descending=True)[:, 0], lambda x: x.argmax(-1), [(70, 9)], f64)
    check(lambda x: x + x, lambda x: 2 * x, [100], torch.int32)
    with pytest.raises(WrongResult):
        check(lambda x: x + x + (x == x.max()), lambda x: 2 * x, [100], torch.int32)


def test_special_values_are_checked_on_request():
    def loses_nan(x):
        return torch.where(x > 0, x, 0)

    check(loses_nan, torch.relu, [(9, 40)], f32)
    check(lambda x: x.clamp(min=0), torch.relu, [(9, 40)], f32, special_values=True)
    with pytest.raises(WrongResult, match=r"special \(NaN\)"):
        check(loses_nan, torch.relu, [(9, 40)], f32, special_values=True)


def scaled(function, factor, part=...):
    def op(*inputs):
        result = function(*(each.float() for each in inputs)).clone()
        result[part] *= factor
        return result.to(inputs[0].dtype)

    return op


@pytest.mark.parametrize("dtype,factor", [(bf16, 1.02), (bf16, 0.98), (f16, 1.0025)])
@pytest.mark.parametrize("name", ["matmul", "softmax", "attention", "silu", "rms_norm", "dot"])
def test_a_scale_that_each_bound_allows_fails(name, dtype, factor):
    _, reference, shapes = RIGHT[name]
    if name == "dot":
        # PyTorch 2.5's own is less precise, which brings the limit up to float16's factor.
        reference = scaled(reference, 1)
    with pytest.raises(WrongResult):
        check(scaled(reference, factor), reference, shapes, dtype)


@pytest.mark.parametrize("part,place", [(-1, "row 199"), ((..., 7), "column 7")])
def test_one_wrong_scale_is_named(part, place):
    with pytest.raises(WrongResult, match=place + r" of result is too large by 2\.\d+% on average"):
        check(scaled(torch.tanh, 1.022, part), torch.tanh, [(200, 300)], bf16)


@pytest.mark.parametrize("dtype", [bf16, f16])
def test_a_row_whose_factor_cancels_has_no_wrong_scale(dtype):
    def weighs(x, a, b):
        return x * (a * b).sum(-1, keepdim=True)

    shapes = [(200, 128), (200, 16), (200, 16)]
    check(weighs, scaled(weighs, 1), shapes, dtype)
    check(scaled(weighs, 1), weighs, shapes, dtype)


def layer_norm_in_steps(x, weight):
    centred = x - x.mean(-1, keepdim=True)
    return centred * (centred.square().mean(-1, keepdim=True) + 1e-5).rsqrt() * weight


IN_STEPS = {
    "a factor that cancels": (
        lambda x, a, b: x * (a * b).sum(-1, keepdim=True),
        [(2000, 64), (2000, 16), (2000, 16)],
        None,
    ),
    "a rounded mean": (layer_norm_in_steps, [(64, 256), 256], (1, 3)),
    "rounded scores": (lambda q, k, v: (q @ k.mT / 8).softmax(-1) @ v, [(2, 64, 64)] * 3, (-4, 4)),
}


@pytest.mark.parametrize("dtype,factor", [(bf16, 1.02), (f16, 1.0025)])
@pytest.mark.parametrize("name", IN_STEPS)
def test_an_op_may_round_each_step_where_its_reference_rounds_once(name, dtype, factor):
    function, shapes, values = IN_STEPS[name]

    def run(op, seed=1):
        gate = fixture(seed=seed)
        inputs = [gate.input(each, dtype, range=values) for each in shapes]
        gate.check(op, *inputs, reference=scaled(function, 1))

    for seed in range(1, 4):
        run(function, seed)
    with pytest.raises(WrongResult):
        run(scaled(function, factor))


def misses_a_tail(x, weight):
    centred = x - x[:, :-4].mean(-1, keepdim=True)
    return centred * (centred.square().mean(-1, keepdim=True) + 1e-5).rsqrt() * weight


@pytest.mark.parametrize(
    "name,wrong",
    [
        ("a rounded mean", misses_a_tail),
        ("rounded scores", lambda q, k, v: (q @ k.mT / 63**0.5).softmax(-1) @ v),
    ],
)
def test_a_fault_as_small_as_the_roundings_of_steps_still_fails(name, wrong):
    function, shapes, values = IN_STEPS[name]
    gate = fixture()
    inputs = [gate.input(each, bf16, range=values) for each in shapes]
    with pytest.raises(WrongResult):
        gate.check(scaled(wrong, 1), *inputs, reference=scaled(function, 1))


def test_a_loop_in_the_reference_does_not_excuse_a_16_bit_sum():
    def in_parts(a, b):
        return sum(x @ y for x, y in zip(a.split(8, 1), b.split(8)))

    with pytest.raises(WrongResult):
        check(in_parts, scaled(in_parts, 1), [(32, 2048), (2048, 32)], f16)


def test_a_step_that_must_not_be_rounded_still_fails():
    def rotates(x, dtype=f32):
        angles = (torch.arange(4096.0)[:, None] * torch.linspace(0.1, 1, 8)).to(dtype)
        return (x.float() * angles.float().cos()).to(x.dtype)

    check(rotates, rotates, [(4096, 8)], bf16)
    with pytest.raises(WrongResult):
        check(lambda x: rotates(x, bf16), rotates, [(4096, 8)], bf16)


def test_errors_that_cancel_still_count():
    def wavers(x):
        return (x.float().tanh() * (1 + 0.018 * (-1) ** torch.arange(len(x)))).to(bf16)

    with pytest.raises(WrongResult, match="root mean square error of result is 1.8"):
        check(wavers, torch.tanh, [5000], bf16)


def test_rounding_towards_zero_is_no_wrong_scale():
    def truncates(a, b):
        return ((a.float() @ b.float()).view(torch.int32) & ~0xFFFF).view(f32).to(bf16)

    check(truncates, torch.matmul, [(128, 64), (64, 128)], bf16)


@pytest.mark.parametrize("rounded,way", [(torch.trunc, "towards zero"), (torch.floor, "down")])
def test_truncation_fails_though_the_reference_scales_in_16_bits(rounded, way):
    def run(rounded):
        gate = fixture()
        gate.check(
            lambda x: rounded(x.float() * 100.3).char(),
            gate.input(5000, bf16, range=(-1, 1)),
            reference=lambda x: (x * 100.3).round().char(),
        )

    run(torch.round)
    run(lambda x: (x.bfloat16().float().abs() + 0.5).floor() * x.sign())
    with pytest.raises(WrongResult, match="as if it were rounded " + way):
        run(rounded)


def top_k(x, last_first=True, skip=0):
    order = (x.flip(-1) if last_first else x).argsort(dim=-1, descending=True, stable=True)
    indices = (x.shape[-1] - 1 - order if last_first else order)[:, skip : skip + 8]
    return x.gather(-1, indices), indices


@pytest.mark.parametrize("rows", [2, 40])
def test_a_top_k_may_break_ties_in_any_way(rows):
    def run(op, reference=lambda x: x.topk(8), **options):
        check(op, reference, [(rows, 1000)], bf16, **options)

    def at_random(x):
        order = torch.randperm(1000)
        values, indices = top_k(x[:, order])
        return values, order[indices]

    run(top_k)
    run(lambda x: top_k(x, last_first=False), tolerance=(0, 0))
    run(at_random, deterministic=False)
    run(lambda x: top_k(x)[1].int(), lambda x: x.argsort(-1, True)[:, :8].int())
    run(lambda x: [each.flip(-1) for each in top_k(x)], lambda x: x.topk(8, sorted=False))
    run(lambda x: top_k(x.float().softmax(-1)), lambda x: x.float().softmax(-1).topk(8))


@pytest.mark.parametrize(
    "op",
    [
        lambda x: top_k(x, skip=1)[1],
        lambda x: top_k(x)[1][:, [0, 0, 2, 3, 4, 5, 6, 7]],
        lambda x: top_k(x)[1].flip(-1),
        lambda x: top_k(x)[1] + 1000,
    ],
)
def test_a_top_k_must_still_choose_the_largest_once_each(op):
    with pytest.raises(WrongResult):
        check(op, lambda x: x.topk(8).indices, [(40, 1000)], bf16)


@pytest.mark.parametrize("mask", [-5e4, -1e9, -torch.inf])
def test_a_mask_does_not_make_the_other_keys_tie(mask):
    def keys(x):
        return (x * 1.1).masked_fill(torch.arange(64) >= 12, mask)

    def run(op):
        check(op, lambda x: keys(x).topk(8).indices, [(40, 64)], bf16)

    run(lambda x: top_k(keys(x))[1])
    run(lambda x: top_k(keys(x.float()))[1])
    with pytest.raises(WrongResult):
        run(lambda x: top_k(keys(x), skip=1)[1])


def test_keys_tie_where_their_terms_cancel_or_pytorch_overflows():
    def in_halves(a, b):
        return (a[:, :64] @ b[:64] + a[:, 64:] @ b[64:]).argsort(-1, True)

    for dtype in (bf16, f16):
        for shapes in ([(40, 128), (128, 64)], [(2, 128), (128, 8)]):
            check(in_halves, lambda a, b: (a @ b).argsort(-1, True), shapes, dtype)


def test_a_top_k_of_close_keys_may_not_take_the_next_one():
    gate = fixture()
    inputs = [gate.input(each, bf16, range=(0, 1)) for each in [(16, 128), (128, 256)]]
    with pytest.raises(WrongResult):
        gate.check(
            lambda a, b: (a @ b).topk(5).indices[:, [0, 1, 2, 4]],
            *inputs,
            reference=lambda a, b: (a @ b).topk(4).indices,
        )


def test_a_stable_sort_keeps_its_order():
    with pytest.raises(WrongResult):
        check(top_k, lambda x: top_k(x, last_first=False), [(40, 1000)], bf16)
