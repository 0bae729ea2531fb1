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
