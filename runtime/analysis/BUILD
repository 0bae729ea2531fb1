load("//build_defs:cc.bzl", "kg_cc_library")

package(default_visibility = ["//runtime:__subpackages__"])

# The emulator and the simulator each compile it with their own flags.
exports_files(["request_cost.cc"])

kg_cc_library(
    name = "analysis",
    hdrs = glob(["*.h"]),
)
