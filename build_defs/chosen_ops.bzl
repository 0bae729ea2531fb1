"""Leaves ops out of a profiler, so that `kernelgate bundle --op` need not build them."""

load(":backend.bzl", "SettingInfo")
load(":rules.bzl", "CcInfo", "cc_common")

_ChosenInfo = provider("What a target links once ops are left out.", fields = ["has_ops", "inputs"])

def _choose_impl(target, ctx):
    if CcInfo not in target:
        return []
    inputs = target[CcInfo].linking_context.linker_inputs
    if "kernelgate_op" in ctx.rule.attr.tags:
        chosen = target.label.name in ctx.attr._chosen[SettingInfo].value.split(",")
        return [_ChosenInfo(has_ops = True, inputs = inputs if chosen else depset())]
    deps = [dep[_ChosenInfo] for dep in getattr(ctx.rule.attr, "deps", []) if _ChosenInfo in dep]
    if not any([dep.has_ops for dep in deps]):
        return [_ChosenInfo(has_ops = False, inputs = inputs)]

    # A group of ops may have sources of its own.
    own = [each for each in inputs.to_list() if each.owner == target.label]
    return [_ChosenInfo(
        has_ops = True,
        inputs = depset(own, transitive = [dep.inputs for dep in deps], order = "topological"),
    )]

_choose = aspect(
    implementation = _choose_impl,
    attr_aspects = ["deps"],
    attrs = {"_chosen": attr.label(default = ":chosen_ops")},
)

def _chosen_ops_impl(ctx):
    inputs = depset(transitive = [op[_ChosenInfo].inputs for op in ctx.attr.ops], order = "topological")
    return [CcInfo(linking_context = cc_common.create_linking_context(linker_inputs = inputs))]

chosen_ops = rule(
    implementation = _chosen_ops_impl,
    attrs = {"ops": attr.label_list(providers = [CcInfo], aspects = [_choose])},
    provides = [CcInfo],
    doc = "The libraries of those ops that the setting :chosen_ops names.",
)
