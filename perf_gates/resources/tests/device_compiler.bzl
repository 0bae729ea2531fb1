"""Gives a test the variables $(BACKEND) and $(DEVICE_COMPILER)."""

load("//build_defs:device.bzl", "DeviceToolkitInfo")

def _device_compiler_impl(ctx):
    toolkit = ctx.attr._toolkit[DeviceToolkitInfo]
    return platform_common.TemplateVariableInfo({"BACKEND": toolkit.backend, "DEVICE_COMPILER": toolkit.compiler})

device_compiler = rule(
    implementation = _device_compiler_impl,
    attrs = {"_toolkit": attr.label(default = "//runtime:toolkit")},
)
