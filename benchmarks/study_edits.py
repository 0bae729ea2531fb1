"""The edits of benchmarks/gate_study.py. They were chosen before any gate had seen them."""

from planting import Edit

COPY = "kernels/copy/copy.hip"
PERMUTE = "kernels/permute/permute.hip"
PERMUTE_PLAN = "kernels/permute/plan.cc"
SHORT_ROWS = "kernels/rows/short_rows.h"

COPY_TAIL = (
    "  const int64_t tail = whole + threadIdx.x;\n"
    "  if (blockIdx.x == 0 && tail < bytes) to[tail] = from[tail];\n"
)
COPY_VECTORS = "  Vector vectors[kSteps] = {};\n"

PACKAGES = {
    "copy_bytes": "memory",
    "layernorm_fwd": "norm",
    "max_pool2d_bwd": "pool",
    "max_pool2d_fwd": "pool",
    "permute_scale": "permute",
    "softmax": "norm",
}

REGRESSIONS = {
    # Launch bounds that ask for twice the blocks.
    "spill": Edit("softmax", "kernels/softmax/softmax.hip", "3 : 4;", "3 : 8;"),
    # Each thread takes neighbouring vectors.
    "strided_loads": Edit(
        "layernorm_fwd",
        SHORT_ROWS,
        "(kManySteps ? kWave : threads()) * kWidth;",
        "kWidth;",
        also=(
            ("kManySteps ? kSteps / 4 : 0", "0"),
            (
                "    x += min(",
                "    first_ = lane_ * kSteps;\n    steps_ = plan.length - first_;\n    x += min(",
            ),
        ),
    ),
    # The swizzle is dropped.
    "bank_conflict": Edit(
        "permute_scale",
        PERMUTE_PLAN,
        "  Swizzle(lane_offsets);\n",
        "",
        also=(
            ("void Swizzle", "[[maybe_unused]] void Swizzle"),
            ("  uint32_t* lane_offsets[", "  [[maybe_unused]] uint32_t* lane_offsets["),
        ),
    ),
    # The row is read again, and not kept in shared memory.
    "extra_pass": Edit(
        "softmax",
        "kernels/rows/kernel.h",
        "if (split != coord.split) iterator.LoadLastTile",
        "iterator.LoadLastTile",
    ),
    "lost_vector_loads": Edit(
        "copy_bytes",
        COPY,
        "Vector::Load(from + first + i * kStride)",
        "Vector::LoadFirst(from + first + i * kStride, kWidth)",
    ),
    "extra_barrier": Edit(
        "permute_scale",
        PERMUTE,
        "      const uint32_t shared_offset = VectorPosition(plan_.x, step).shared_offset;\n",
        "      __syncthreads();\n"
        "      const uint32_t shared_offset = VectorPosition(plan_.x, step).shared_offset;\n",
    ),
    # A loop that is no longer unrolled indexes the thread's vectors.
    "array_in_scratch": Edit(
        "permute_scale",
        PERMUTE,
        "void LoadVectors(Vector (&vectors)[kSteps]) const {\n#pragma unroll\n",
        "void LoadVectors(Vector (&vectors)[kSteps]) const {\n#pragma unroll 1\n",
    ),
    "oversized_shared_tile": Edit("permute_scale", PERMUTE, "shared[1 << ", "shared[3 << "),
    # A condition that is too strict sends stores down the path for single elements.
    "lost_fast_path": Edit(
        "permute_scale",
        PERMUTE_PLAN,
        "request.y_aligned && ",
        "request.y_aligned && x_order[0] == y_order[0] &&\n      ",
    ),
    # The kernel writes all of dx anyway.
    "needless_memset": Edit(
        "max_pool2d_bwd",
        "kernels/window/pool.hip",
        "  return is_max ? window::MaxGradient",
        "  const WindowGeometry& shape = args.geometry;\n"
        "  const int64_t bytes = shape.images * shape.Pixels() * "
        "shape.channels * SizeOf(args.type);\n"
        "  if (hipMemsetAsync(args.to, 0, bytes, stream) != hipSuccess) "
        "return LastLaunchStatus();\n"
        "  return is_max ? window::MaxGradient",
    ),
    # In place of a multiplication and a shift.
    "integer_division": Edit(
        "max_pool2d_fwd",
        "runtime/kernel/divisor.h",
        "(static_cast<uint32_t>(uint64_t{dividend} * multiplier_ >> 32) + dividend) >> shift_",
        "dividend / value_",
    ),
    "less_work_per_thread": Edit(
        "softmax", "kernels/rows/plan.cc", "VectorSteps = 8", "VectorSteps = 2"
    ),
}

HARMLESS = {
    "comments_and_names": Edit(
        "permute_scale",
        PERMUTE,
        "struct Tile {\n",
        "// One block's part of both tensors.\n//\n// Its sides are powers of two.\n"
        "struct Tile {\n",
        also=(
            ("uint32_t rest = blockIdx.x;", "uint32_t remaining = blockIdx.x;"),
            ("DivMod(rest)", "DivMod(remaining)"),
        ),
    ),
    "extracted_helper": Edit(
        "copy_bytes",
        COPY,
        "  Vector vectors[kSteps] = {};\n",
        "  const auto offset = [&](int step) { return first + step * kStride; };\n"
        "  Vector vectors[kSteps] = {};\n",
        also=(
            (
                (
                    "if (first + i * kStride < whole) vectors[i] = "
                    "Vector::Load(from + first + i * kStride);"
                ),
                "if (offset(i) < whole) vectors[i] = Vector::Load(from + offset(i));",
            ),
            (
                "if (first + i * kStride < whole) vectors[i].Store(to + first + i * kStride);",
                "if (offset(i) < whole) vectors[i].Store(to + offset(i));",
            ),
        ),
    ),
    "early_continue": Edit(
        "permute_scale",
        PERMUTE,
        "      scale_.Apply(vectors[step]);\n"
        "      if (tile_.Contains(position)) vectors[step].Store",
        "      if (!tile_.Contains(position)) continue;\n"
        "      scale_.Apply(vectors[step]);\n      vectors[step].Store",
    ),
    "tail_first": Edit(
        "copy_bytes", COPY, COPY_TAIL, "", also=((COPY_VECTORS, COPY_TAIL + COPY_VECTORS),)
    ),
    "new_argument_check": Edit(
        "permute_scale",
        PERMUTE,
        "  if (!rows::OutputIsDistinct(axes)) {\n",
        '  if (args.x == args.y) return LaunchStatus::InvalidArgument("permute: x is y");\n'
        "  if (!rows::OutputIsDistinct(axes)) {\n",
    ),
    "rewritten_arithmetic": Edit(
        "layernorm_fwd",
        "kernels/norm/layernorm.hip",
        "return (x - row_mean) * (x - row_mean);",
        "const float deviation = row_mean - x; return deviation * deviation;",
    ),
}

EDITS = REGRESSIONS | HARMLESS
