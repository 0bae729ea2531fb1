load("//build_defs:defs.bzl", "kernelgate_thresholds")

# <device>/<op>.textproto; see docs/thresholds.md.
kernelgate_thresholds(name = "thresholds")
