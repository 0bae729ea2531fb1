"""The test that gates what an op's compiled kernels take of a GPU."""

load(":backend.bzl", "SettingInfo")
load(":device.bzl", "DeviceObjectsInfo")
load(":gate.bzl", "thresholds_folder")

_LinkedObjectsInfo = provider("The DeviceObjectsInfo entries of a library and all it links.", fields = ["objects"])

_RUNTIME = Label("//runtime")

# For target_compatible_with.
GPU_BACKENDS_ONLY = select({
    Label("//build_defs:emu"): [Label("//runtime:needs_config_cuda_or_rocm")],
    "//conditions:default": [],
})

def _linked_objects_impl(target, ctx):
    # The kernels that fill and check tensors are not the op's.
    if target.label.workspace_name == _RUNTIME.workspace_name and target.label.package.split("/")[0] == _RUNTIME.package:
        return _LinkedObjectsInfo(objects = depset())
    deps = getattr(ctx.rule.attr, "deps", []) + getattr(ctx.rule.attr, "implementation_deps", [])
    if ctx.rule.kind == "isolated_op":
        deps = [ctx.rule.attr.compiled]
    return _LinkedObjectsInfo(objects = depset(
        target[DeviceObjectsInfo].objects if DeviceObjectsInfo in target else [],
        transitive = [dep[_LinkedObjectsInfo].objects for dep in deps if _LinkedObjectsInfo in dep],
    ))

_linked_objects = aspect(implementation = _linked_objects_impl, attr_aspects = ["compiled", "deps", "implementation_deps"])

def _update_command(ctx):
    words = ["tools/bazel run //tools:kernelgate"]
    mode = []
    if _RUNTIME.workspace_name:
        words = ["bazel run @kernelgate//tools:kernelgate"]
    if _RUNTIME.workspace_name or ctx.var["COMPILATION_MODE"] != "opt":
        mode = ["--bazel-flag=--compilation_mode=" + ctx.var["COMPILATION_MODE"]]
    words += ["-- baseline resources --backend=" + ctx.attr._backend[SettingInfo].value] + mode
    return " ".join(words + ["//%s:%s" % (ctx.label.package, ctx.attr.op.label.name)])

def _write_list(ctx, extension, objects):
    """Writes a DeviceObjects message of resources.proto."""
    file = ctx.actions.declare_file(ctx.label.name + extension)
    ctx.actions.write(file, proto.encode_text(struct(
        objects = objects,
        thresholds = thresholds_folder(ctx.attr.thresholds.label),
        assertions = ctx.var["COMPILATION_MODE"] != "opt" and "-DNDEBUG" not in ctx.fragments.cpp.copts,
        update_command = _update_command(ctx),
        accept_command = _update_command(ctx) + " --reason='SAY WHY IT IS SLOWER'",
    )))
    return file

def _resource_test_impl(ctx):
    entries = ctx.attr.op[_LinkedObjectsInfo].objects.to_list()
    objects = [entry.object for entry in entries]
    for_test = _write_list(ctx, ".runfiles_objects", [struct(source = e.source, path = e.object.short_path) for e in entries])
    for_command = _write_list(ctx, ".objects", [struct(source = e.source, path = e.object.path) for e in entries])
    script = ctx.actions.declare_file(ctx.label.name + ".sh")
    ctx.actions.write(
        script,
        "#!/bin/sh\nexec './%s' '%s' \"$@\"\n" % (ctx.executable._gate.short_path, for_test.short_path),
        is_executable = True,
    )
    runfiles = ctx.runfiles(objects + [for_test] + ctx.files.thresholds)
    return [
        DefaultInfo(
            executable = script,
            files = depset([script, for_command] + objects),
            runfiles = runfiles.merge(ctx.attr._gate[DefaultInfo].default_runfiles),
        ),
        RunEnvironmentInfo(inherited_environment = ["KERNELGATE_REQUIRE_THRESHOLDS"]),
    ]

resource_test = rule(
    implementation = _resource_test_impl,
    test = True,
    attrs = {
        "op": attr.label(aspects = [_linked_objects], mandatory = True),
        "thresholds": attr.label(mandatory = True),
        "_backend": attr.label(default = ":resolved_backend"),
        "_gate": attr.label(default = "//perf_gates/resources:resource_gate", executable = True, cfg = "target"),
    },
    fragments = ["cpp"],
)
