# <device>/<op>.textproto; see docs/thresholds.md.
filegroup(
    name = "thresholds",
    srcs = glob(
        ["*/*.textproto"],
        allow_empty = True,
    ),
    visibility = ["//:__subpackages__"],
)
