exports_files([
    ".clang-format",
    ".github/workflows/perf-gate.yml",
    ".github/workflows/perf-nightly.yml",
    "VERSION",
    "WORKSPACE",
    "examples/fleet/perf-fleet.yml",
])
