"""What the rules that make perf gates have in common."""

# The variables that tests read from the caller's environment.
DEVICE_VARIABLES = ["CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "KERNELGATE_LOCK_DIR"]
GATE_VARIABLES = DEVICE_VARIABLES + ["KERNELGATE_REQUIRE_THRESHOLDS"]

def timed_tags(exec_properties):
    """The tags of a timed test, which may run remotely only if it says on what.

    "external" is the one tag that keeps a test's result out of every cache. "exclusive" keeps this
    build's compilers off the host; the device lock keeps other builds off the device.
    """
    return ["exclusive-if-local" if exec_properties else "exclusive", "external"]

# buildifier: disable=unnamed-macro
def default_thresholds():
    """The thresholds of a rule that names none."""
    ours = Label("//perf_gates/thresholds")
    theirs = native.package_relative_label("//thresholds")
    return ours if theirs.workspace_name == ours.workspace_name else theirs

def thresholds_folder(label):
    """The folder of a kernelgate_thresholds target, as a running test sees it."""
    if label.workspace_name:
        return "../%s/%s" % (label.workspace_name, label.package)
    return label.package or "."

def kernelgate_thresholds(name, visibility = ["//:__subpackages__"]):
    """Makes this package a thresholds folder, which holds <device>/<op>.textproto.

    Args:
      name: the folder's own name is the shortest to refer to.
      visibility: of the target.
    """
    native.filegroup(name = name, srcs = native.glob(["*/*.textproto"], allow_empty = True), visibility = visibility)
