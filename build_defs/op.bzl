"""An op, its correctness test and its perf gate."""

_OP_TAG = "kernelgate_op"

def _runfiles_folder(label):
    return label.package if not label.workspace_name else "../%s/%s" % (label.workspace_name, label.package)

def kernelgate_op(
        name,
        srcs,
        deps = [],
        thresholds = "//perf_gates/thresholds",
        tags = [],
        timeout = "long",
        visibility = None,
        **kwargs):
    """Defines :NAME, :NAME_test and :NAME_perf_test.

    Args:
      name: the op's name, as given to KERNELGATE_OP.
      srcs: the C++ file that defines the op.
      deps: its kernels.
      thresholds: a filegroup of `*/*.textproto`, in the package that is the thresholds folder.
      tags: for all three targets.
      timeout: of each test. It includes any wait for the device.
      visibility: of all three targets.
      **kwargs: for the op's cc_library.
    """
    native.cc_library(
        name = name,
        srcs = srcs,
        alwayslink = True,
        local_defines = kwargs.pop("local_defines", []) +
                        ['KERNELGATE_OP_LABEL=\\"//%s:%s\\"' % (native.package_name(), name)],
        tags = tags + [_OP_TAG],
        visibility = visibility,
        deps = deps + [Label("//testing:op")],
        **kwargs
    )
    common = {
        "target_compatible_with": kwargs.get("target_compatible_with"),
        "timeout": timeout,
        "visibility": visibility,
    }
    native.cc_test(
        name = name + "_test",
        args = ["--op=" + name],
        tags = tags + ["kernelgate_correctness"],
        deps = [name, Label("//testing:correctness_main")],
        **common
    )
    native.cc_test(
        name = name + "_perf_test",
        args = [
            "--op=" + name,
            "--thresholds=" + _runfiles_folder(native.package_relative_label(thresholds)),
        ],
        data = [thresholds],
        # "external" is the one tag that keeps a test's result out of every cache. "exclusive" keeps
        # this build's compilers off the host; the device lock keeps other builds off the device.
        tags = tags + ["kernelgate_perf", "exclusive", "external"],
        deps = [name, Label("//testing:perf_main")],
        **common
    )

def kernelgate_op_group(name, **kwargs):
    """A library of every op defined above it in this package, to link into a profiler.

    Args:
      name: of the library.
      **kwargs: for the cc_library.
    """
    native.cc_library(
        name = name,
        deps = [op for op, rule in native.existing_rules().items() if _OP_TAG in rule.get("tags", ())],
        **kwargs
    )
