"""Declares a family of ops that all use the same kernels."""

load("//build_defs:defs.bzl", "kernelgate_op")

# buildifier: disable=unnamed-macro
def op_for_each_file(deps, exclude = []):
    """Makes each NAME.cc of this folder the op NAME."""
    for file in native.glob(["*.cc"], exclude = exclude):
        kernelgate_op(name = file.removesuffix(".cc"), srcs = [file], deps = deps)
