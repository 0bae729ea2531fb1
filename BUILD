exports_files([
    ".clang-format",
    "VERSION",
    "WORKSPACE",
])
