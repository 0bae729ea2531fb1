"""Draws problems from the dimensions of real models, and odd ones, so that none can be tuned to."""

from __future__ import annotations

from random import Random

from bench import Problem

# Language models and vision transformers: the width, and that of the feed-forward layer.
WIDTHS = [
    (384, 1536),
    (768, 3072),
    (896, 4864),
    (1024, 4096),
    (1152, 4304),
    (1280, 5120),
    (2048, 5632),
    (2304, 9216),
    (3072, 8192),
    (3584, 18944),
    (4096, 11008),
    (4096, 14336),
    (5120, 13824),
    (8192, 28672),
]
VOCABULARIES = [30522, 32000, 50257, 128256, 151936]
# These are text prompts, and images in patches with a class token.
SEQUENCES = [49, 77, 128, 197, 257, 512, 577, 1024, 1370, 2048]
# Convolutional and diffusion networks: a feature map's side, and channel counts at that side.
STAGES = {
    224: [3, 16, 32, 64],
    112: [16, 24, 32, 64, 96],
    64: [4, 128, 320, 640],
    56: [24, 64, 96, 144, 256],
    32: [320, 512, 640, 960],
    28: [40, 128, 192, 240, 512],
    14: [80, 112, 256, 384, 672, 1024],
    7: [160, 320, 512, 960, 2048],
}
# Transformers: the heads of queries, those of keys and values, and the size of a head.
HEADS = [
    (12, 12, 64),
    (14, 2, 64),
    (32, 4, 64),
    (64, 8, 64),
    (24, 24, 128),
    (28, 4, 128),
    (32, 8, 128),
    (32, 32, 128),
    (64, 8, 128),
    (8, 4, 256),
    (16, 8, 256),
    (16, 16, 256),
]
# Mixtures of experts: the experts, those that a token takes, the width, and that of an expert.
MIXTURES = [
    (8, 2, 4096, 14336),  # Mixtral 8x7B
    (16, 2, 4096, 6400),  # Phi-3.5-MoE
    (32, 4, 2880, 2880),  # gpt-oss-20b
    (40, 8, 1536, 512),  # Granite 3B-A800M
    (60, 4, 2048, 1408),  # Qwen1.5-MoE
    (64, 6, 2048, 1408),  # DeepSeek-V2-Lite
    (64, 8, 2048, 1024),  # OLMoE
    (128, 8, 2048, 768),  # Qwen3-30B
    (128, 8, 4096, 384),  # Qwen3-235B, on one of 4 GPUs
    (256, 8, 7168, 256),  # DeepSeek-V3, on one of 8 GPUs
    (512, 10, 2048, 512),  # Qwen3-Next
]
MAX_ELEMENTS = 2**27
ODD_SHARE = 0.25


def log_uniform(random: Random, low: int, high: int) -> int:
    return round(float(low * (high / low) ** random.random()))


def usual_or_odd(random: Random, usual: int) -> int:
    if random.random() >= ODD_SHARE:
        return usual
    return log_uniform(random, max(usual // 2, 1), usual * 2)


def tokens(random: Random) -> int:
    """The rows of a decoding step or of a prefill."""
    if random.random() < 0.35:
        return log_uniform(random, 1, 256)
    return random.choice(SEQUENCES) * random.choice([1, 2, 4, 8])


def half(random: Random) -> str:
    return random.choice(["f16", "bf16"])


def any_float(random: Random) -> str:
    return random.choice(["f16", "bf16", "f32"])


def projection(random: Random) -> Problem:
    width, inner = random.choice(WIDTHS)
    n, k = random.choice([(width, width), (3 * width, width), (inner, width), (width, inner)])
    return {"layout": "rc", "m": tokens(random), "n": n, "k": k}


def gemm(random: Random) -> Problem:
    problem = dict(projection(random), dtype=half(random))
    if random.random() < ODD_SHARE:
        problem |= {name: log_uniform(random, 32, 8192) for name in ("m", "n", "k")}
    return problem | {"layout": random.choice(["rc", "rc", "rr", "cr"])}


def f64_gemm(random: Random) -> Problem:
    """For BLAS. Half are odd, and a layer has fewer rows where it would take over a few ms."""
    m, (n, k) = tokens(random), random.sample(random.choice(WIDTHS), 2)
    if random.random() < 0.5:
        m, n, k = (log_uniform(random, 32, 8192) for _ in range(3))
    return {
        "precision": "f64_r",
        "transa": random.choice("nt"),
        "transb": random.choice("nt"),
        "m": min(m, 2**36 // (n * k)),
        "n": n,
        "k": k,
        "beta": random.randint(0, 1),
    }


def feature_map(random: Random) -> tuple[int, int, int, int]:
    """The images, their side, their channels, and the channels of a neighbouring layer."""
    side = random.choice(list(STAGES))
    channels, filters = (usual_or_odd(random, random.choice(STAGES[side])) for _ in range(2))
    side = usual_or_odd(random, side)
    images = min(2 ** random.randint(0, 7), MAX_ELEMENTS // (side**2 * max(channels, filters)))
    return images, side, channels, filters


def convolution(random: Random) -> Problem:
    images, side, channels, filters = feature_map(random)
    taps = random.choice([3, 7] if channels <= 4 else [1, 3, 3])
    return {
        "dtype": "f16",
        "n": images,
        "c": channels,
        "k": filters,
        "input": [side, side],
        "filter": taps,
        "pad": taps // 2,
        "stride": random.choice([1, 1, 1, 2]),
    }


def upsampling(random: Random) -> Problem:
    """A decoder's transposed convolution, which doubles the side."""
    images, side, filters, channels = feature_map(random)
    taps = random.choice([2, 4])
    return {
        "dtype": "f16",
        "layout": random.choice(["nchw", "nhwc"]),
        "n": images,
        "c": channels,
        "k": filters,
        "input": [(side + 1) // 2] * 2,
        "filter": taps,
        "pad": taps // 2 - 1,
        "stride": 2,
    }


def rows_of(random: Random, length: int, per_token: int = 1) -> int:
    return min(tokens(random) * per_token, MAX_ELEMENTS // length)


def softmax(random: Random) -> Problem:
    """Attention scores, logits, or a router's scores."""
    lengths, per_token = random.choice([(SEQUENCES, 32), (VOCABULARIES, 1), ([8, 60, 64, 256], 8)])
    length = usual_or_odd(random, random.choice(lengths))
    shape = [rows_of(random, length, per_token), length]
    return {"dtype": any_float(random), "shape": shape, "axes": 1}


def layer_norm(random: Random) -> Problem:
    """Over a model's width, over one head, or over the channels of a pixel."""
    usual, per_token = random.choice(
        [(random.choice(WIDTHS)[0], 1), (random.choice([64, 96, 128, 192]), 32)]
    )
    length = usual_or_odd(random, usual)
    return {"dtype": any_float(random), "m": rows_of(random, length, per_token), "n": length}


def group_norm(random: Random) -> Problem:
    images, side, channels, _ = feature_map(random)
    groups = 32 if channels % 32 == 0 else 1
    return {"dtype": half(random), "shape": [images, side, side, groups, channels // groups]}


def reduction(random: Random) -> Problem:
    images, side, channels, _ = feature_map(random)
    return {
        "dtype": any_float(random),
        "op": random.choice(["sum", "mean", "max"]),
        "shape": [images, side * side, channels],
        "axes": random.choice([[1], [2], [0, 1]]),
    }


def max_pool(random: Random) -> Problem:
    images, side, channels, _ = feature_map(random)
    window, stride = random.choice([(2, 2), (3, 2), (3, 1)])
    return {
        "dtype": any_float(random),
        "mode": "max",
        "shape": [images, channels, side, side],
        "window": window,
        "stride": stride,
        "pad": (window - 1) // 2,
    }


def permutation(random: Random) -> Problem:
    images, side, channels, _ = feature_map(random)
    return {"dtype": any_float(random), "layout": "rc", "shape": [images * side * side, channels]}


def step_tokens(random: Random, per_token: int) -> int:
    """The tokens of a decoding step, or of a prefill that may be long."""
    return rows_of(random, per_token, random.choice([1, 4]))


def output_type(random: Random) -> str:
    return random.choice(["same", "same", "f8"])


def rms_norm(random: Random) -> Problem:
    n = usual_or_odd(random, random.choice(WIDTHS)[0])
    return {
        "dtype": half(random),
        "output": output_type(random),
        "m": step_tokens(random, n),
        "n": n,
        "residual": random.randint(0, 1),
    }


def rope(random: Random) -> Problem:
    heads, key_heads, size = random.choice(HEADS)
    return {
        "dtype": half(random),
        "layout": random.choice(["halves", "interleaved"]),
        "tokens": step_tokens(random, (heads + key_heads) * size),
        "heads": heads + key_heads,
        "head_size": size,
    }


def silu_mul(random: Random) -> Problem:
    n = usual_or_odd(random, random.choice(WIDTHS)[1])
    m = step_tokens(random, 2 * n)
    return {"dtype": half(random), "output": output_type(random), "m": m, "n": n}


def mixture(random: Random) -> Problem:
    """In bf16, the one type for which PyTorch has a grouped GEMM."""
    experts, top_k, hidden, intermediate = random.choice(MIXTURES)
    return {
        "dtype": "bf16",
        "tokens": rows_of(random, top_k * max(hidden, intermediate)),
        "experts": experts,
        "top_k": top_k,
        "hidden": hidden,
        "intermediate": intermediate,
        "skew": random.choice([0, 0.5, 1.5]),
    }


def attention_heads(random: Random) -> dict[str, object]:
    heads, key_heads, size = random.choice(HEADS)
    return {"dtype": half(random), "heads": heads, "key_heads": key_heads, "head_size": size}


def context(random: Random) -> int:
    return min(max(usual_or_odd(random, 2 ** random.randint(9, 14)), 512), 16384)


def attention(random: Random) -> Problem:
    """Sequences of one length, with no mask or a causal one."""
    length = context(random)
    return attention_heads(random) | {
        "mask": random.choice(["none", "causal"]),
        "batch": min(2 ** random.randint(0, 5), 16384 // length),
        "tokens": [length],
    }


def sparse_attention(random: Random) -> Problem:
    """Causal, with a sliding window, or with sequences of different lengths."""
    length = max(context(random), 1024)
    problem = attention_heads(random) | {"mask": "causal"}
    if random.random() < 0.5:
        window = random.choice([each for each in (128, 512, 1024, 4096) if each < length])
        return problem | {"batch": 1, "tokens": [length], "window": window}
    lengths = [log_uniform(random, 512, length) for _ in range(random.randint(2, 6))]
    return problem | {"batch": len(lengths), "tokens": lengths}


def paged_attention(random: Random) -> Problem:
    """Ragged sequences, whose keys and values take from 64 MB to 1 GB."""
    heads, key_heads, size = random.choice(HEADS)
    f8 = random.random() < 0.5
    token_bytes = 2 * key_heads * size * (1 if f8 else 2)
    total = log_uniform(random, 2**26, 2**30) // token_bytes
    batch = max(total // context(random), 1)
    # The batch repeats a short list of lengths.
    shares = [random.uniform(0.25, 1) for _ in range(min(batch, 5))]
    all_shares = sum(shares[i % len(shares)] for i in range(batch))
    return {
        "dtype": half(random),
        "cache_type": "f8" if f8 else "same",
        "batch": batch,
        "heads": heads,
        "key_heads": key_heads,
        "head_size": size,
        "tokens": [round(total * share / all_shares) for share in shares],
        "page_size": random.choice([16, 16, 32, 64, 256]),
    }
