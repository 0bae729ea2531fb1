"""A whole suite of ops, gated in one test."""

load(":gate.bzl", "GATE_VARIABLES", "default_thresholds", "thresholds_folder", "timed_tags")

def _suite_test_impl(ctx):
    script = ctx.actions.declare_file(ctx.label.name + ".sh")
    ctx.actions.write(
        script,
        "#!/bin/sh\nexec './%s' perf --whole-suite '--thresholds=%s' \"$@\"\n" %
        (ctx.executable.profiler.short_path, thresholds_folder(ctx.attr.thresholds.label)),
        is_executable = True,
    )
    runfiles = ctx.runfiles(ctx.files.thresholds).merge(ctx.attr.profiler[DefaultInfo].default_runfiles)
    return [
        DefaultInfo(executable = script, runfiles = runfiles),
        RunEnvironmentInfo(inherited_environment = GATE_VARIABLES),
    ]

_suite_test = rule(
    implementation = _suite_test_impl,
    test = True,
    attrs = {
        "profiler": attr.label(executable = True, cfg = "target", mandatory = True),
        "thresholds": attr.label(mandatory = True),
    },
)

def kernelgate_suite(name, profiler, thresholds = None, tags = [], timeout = "eternal", **kwargs):
    """A test that gates every op of a profiler against stored thresholds.

    All the cases share one false-alarm rate, where separate perf tests would each have their own.
    It also fails on the thresholds of an op that no longer exists. It is tagged "manual", so that
    `//...` does not time every op twice.

    Args:
      name: of the test.
      profiler: a kernelgate_profiler target.
      thresholds: a kernelgate_thresholds target; //thresholds by default.
      tags: added to those of a timed test.
      timeout: it includes any wait for the device.
      **kwargs: for the test, such as `args = ["--strict"]`.
    """
    _suite_test(
        name = name,
        profiler = profiler,
        thresholds = thresholds or default_thresholds(),
        tags = tags + ["manual"] + timed_tags(kwargs.get("exec_properties")),
        timeout = timeout,
        **kwargs
    )
