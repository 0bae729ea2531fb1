"""A program that holds many ops."""

load(":chosen_ops.bzl", "chosen_ops")
load(":rules.bzl", "cc_binary")

# In a bundle, a program finds the libraries that the bundle carries. Unlike a RUNPATH, an RPATH
# also serves the libraries that those need.
BUNDLE_LINKOPTS = ["-Wl,-rpath,$$ORIGIN/../lib", "-Wl,--disable-new-dtags"]

def kernelgate_profiler(name, ops, linkopts = [], tags = [], **kwargs):
    """The profiler of some ops. `kernelgate pr` and `kernelgate bundle` need one that has them all.

    Args:
      name: of the binary.
      ops: kernelgate_op and kernelgate_op_group targets. It may be a select().
      linkopts: added to those of the binary.
      tags: added to those of the binary.
      **kwargs: for the cc_binary.
    """
    cc_binary(
        name = name,
        linkopts = BUNDLE_LINKOPTS + linkopts,
        tags = tags + ["kernelgate_profiler"],
        deps = ops + [Label("//tools/profiling:main")],
        **kwargs
    )

    # `kernelgate bundle --op` builds this one.
    chosen_ops(
        name = name + ".chosen_ops",
        testonly = kwargs.get("testonly"),
        ops = ops,
        tags = ["manual"],
        visibility = ["//visibility:private"],
    )
    cc_binary(
        name = name + ".chosen",
        linkopts = BUNDLE_LINKOPTS + linkopts,
        tags = tags + ["manual"],
        deps = [name + ".chosen_ops", Label("//tools/profiling:main")],
        **kwargs
    )
