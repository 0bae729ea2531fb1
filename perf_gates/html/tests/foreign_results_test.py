"""Other tools' results: their ids, their long names, and the figures that they lack."""

import json
import unittest
from pathlib import Path

from fixture import ROOT, SAMPLES, ReportTest, judged, timed


def kernel(functor):
    """A name in the manner of PyTorch's, where all but a word in the middle is shared."""
    policies = ", ".join(["at::native::memory::LoadWithoutCast"] * 12)
    arguments = f"{policies}, at::native::(anonymous namespace)::{functor}<float>, {policies}"
    return f"void at::native::elementwise_kernel<4, {arguments}>(int, std::array<char*, 2ul>)"


class ForeignResults(ReportTest):
    def test_a_short_kernels_wide_tolerance_does_not_hide_a_regression(self):
        cases = [judged("a/slower", "REGRESSION", 0.04), judged("a/same", "PASS", 0)]
        self.show_report("REGRESSION", [*cases, judged("a/short", "PASS", 0.01, tolerance=1.1)])
        zero, point = (self.page.boxes(f".gauge .{part}")[0] for part in ("zero", "point"))
        self.assertGreater(point["left"] - zero["left"], 30)
        self.page.click("[role=tab]", "Changes")
        self.assertLess(max(self.page.plot()[0]["x"]), 20)

    def test_google_benchmarks_run_settings_do_not_split_a_sweep(self):
        sweep = {64: 1000, 256: 1000, 1024: 100, 4096: 10}
        benchmarks = [
            {
                "name": f"BM_Sort/{size}/min_time:0.100/iterations:{iterations}/threads:{threads}",
                "iterations": iterations,
                "real_time": size / threads,
                "time_unit": "us",
            }
            for size, iterations in sweep.items()
            for threads in (1, 2)
        ]
        (self.folder / "r.json").write_text(json.dumps({"context": {}, "benchmarks": benchmarks}))
        self.show("r.json", tab="Throughput")
        self.assertEqual(
            self.lines(),
            {f"threads={n}": ([*sweep], [size / n for size in sweep]) for n in (1, 2)},
        )
        traces = self.page.plot()
        self.assertEqual([trace["mode"] for trace in traces], ["lines+markers"] * 2)
        self.assertEqual(len({trace["marker"]["symbol"] for trace in traces}), 2)

    def test_no_two_lines_look_alike(self):
        cases = [
            judged(f"a/n{size}_k{k}", "PASS", 0) for size in (1, 2, 3, 4, 5, 6) for k in range(1, 6)
        ]
        self.show_report("PASS", cases)
        self.page.click("[role=tab]", "Throughput")
        markers = [trace["marker"] for trace in self.page.plot()]
        self.assertEqual(len({(each["color"], each["symbol"]) for each in markers}), 10)

    def test_pytests_parameters_are_sizes_and_types(self):
        test = "tests.test_ops/TestNorms::test_softmax"
        cases = [
            timed(f"{test}[{dtype}-{size}-1e-05--1]", size / 1000, flops=1e6, bytes=1e6)
            for dtype in ("float16", "torch.bfloat16")
            for size in (4096, 1024, 2048)
        ]
        cases += [timed(f"test_matmul[M{m}-n=8]", m) for m in (1, 2)]
        self.show_results(cases, tab="Throughput")
        self.assertEqual(
            self.page.texts("h3"),
            [f"{test}[float16-*-*-*]", f"{test}[torch.bfloat16-*-*-*]", "test_matmul[*-*]"],
        )
        self.assertEqual([trace["x"] for trace in self.page.plot(0)], [[1024, 2048, 4096]])
        self.assertEqual([trace["y"] for trace in self.page.plot(2)], [[1, 2]])
        self.page.click("[role=tab]", "Roofline")
        self.assertEqual([*self.lines()], ["f16", "bf16"])

    def test_sizes_are_read_from_lists_and_launch_shapes(self):
        spellings = [
            "MUL_MAT/ROCm0/type_a=q4_0,m=4096,n=%d,bs=[1,1]",
            "ck_tile/fp16/m=%d",
            "trace/void ns::scale<float>(float*)/grid%dx1_block256",
        ]
        self.show_results([timed(each % n, n) for each in spellings for n in (2, 8)], "Throughput")
        self.assertEqual(
            self.page.texts("h3"),
            ["ck_tile/fp16", "MUL_MAT/ROCm0", "trace/void ns::scale<float>(float*)"],
        )
        self.assertEqual([self.page.plot(i)[0]["x"] for i in range(3)], [[2, 8]] * 3)

    def test_long_kernel_names_are_told_apart(self):
        functors = ["Gelu", "Silu", "Tanh"]
        ids = [f"trace/{kernel(f)}/grid{grid}_block128" for f in functors for grid in (64, 512)]
        ids.append("trace/void flash::fwd<cutlass::half_t, 128>(" + "flash::Params, " * 30 + "int)")
        cases = [judged(name, "REGRESSION", 0.1, op=name[6:]) for name in ids]
        self.show_report("REGRESSION", cases)
        for width in 390, 1400, 640:
            self.page.resize(width)
            names = self.column("case")
            self.assertEqual(len(set(names)), len(ids))
            self.assertEqual(names[-1], "trace/fwd<half_t, 128>")
            for name, functor in zip(names[::2], functors):
                self.assertRegex(name, f"^trace/el.*{functor}.*64_block128$")
            clipped = "[...document.querySelectorAll('td .text')].some(t => t.scrollHeight > 31)"
            self.assertFalse(self.page.evaluate(clipped))
            self.assertLessEqual(self.page.evaluate("document.body.scrollWidth"), width)
        self.assertEqual(self.page.texts("#detail h2"), ids[:1])
        self.page.search("at::native::memory silu")
        self.assertEqual(len(self.page.rows()), 2)
        self.page.search("")
        self.page.click("[role=tab]", "Changes")
        tips = [tip for trace in self.page.plot()[1:] for tip in trace["hovertext"]]
        self.assertEqual(len(set(self.page.texts(".annotation"))), len(ids))
        self.assertLess(max(len(line) for tip in tips for line in tip.split("<br>")), 70)
        self.page.click("[role=tab]", "Throughput")
        self.assertEqual(len(set(self.page.texts("h3"))), len(functors))

    def test_every_plot_says_what_it_leaves_out(self):
        def rated(name, **rates):
            case = judged(name, "PASS", 0)
            return case | {side: case[side] | rates for side in ("base", "head")}

        cases = [
            rated("both/n1", tflops=1, gigabytes_per_second=1),
            rated("gemm/n1", tflops=1),
            rated("gemm/n2", tflops=1),
            rated("copy/n1", gigabytes_per_second=1),
            rated("startup"),
            rated("kernel/grid8_block64"),
            {"id": "crashed/n1", "verdict": "ERROR", "fails": True},
        ]
        self.show_report("COULD_NOT_JUDGE", cases)
        untimed = "1 case with no measured time (crashed)."
        expected = {
            "Changes": ["1 case with no percentage against a base (crashed)."],
            "Throughput": [
                "1 case with no size, flops or bytes (startup).",
                "1 case with only one size, and no flops or bytes (kernel).",
                untimed,
            ],
            "Roofline": [
                "2 cases with no bytes stated, and so no FLOP per byte (gemm).",
                "1 case with no flops stated, and so no FLOP per byte (copy).",
                "2 cases with no flops or bytes stated (startup; kernel).",
                untimed,
            ],
        }
        for tab, notes in expected.items():
            self.page.click("[role=tab]", tab)
            self.assertEqual(self.page.texts("#view > p"), [f"Left out: {note}" for note in notes])

    def test_bare_times_get_no_empty_tab_or_column(self):
        self.show_results([timed("test_startup", 5), timed(f"{kernel('Gelu')}/grid8_block64", 7)])
        self.assertEqual(self.page.texts("[role=tab]"), ["Cases 2", "Environment"])
        self.assertEqual(self.page.texts("th"), ["case", "time"])
        self.assertNotRegex(self.page.evaluate("document.body.innerText"), "NaN|undefined")

    def test_draws_every_format(self):
        for file in sorted((ROOT / "perf_gates/readers/testdata").iterdir()):
            with self.subTest(file.name):
                self.show(file)
                self.assertEqual(self.page.texts("h1"), ["RESULTS"])
                self.assertTrue(any(self.column("time")))
                for tab in self.page.texts("[role=tab]"):
                    self.page.click("[role=tab]", tab)
                    if self.page.texts(".plot"):
                        self.assertTrue(self.page.plot())

    @unittest.skipUnless(SAMPLES, "needs rocBLAS's recorded results")
    def test_draws_rocblas_recorded_results(self):
        self.show(Path(SAMPLES) / "rocblas/scripts/performance/multiplot", tab="Throughput")
        self.page.search("gemv")
        self.assertEqual(len(self.page.texts(".plot")), 4)
        self.assertEqual(self.lines()["gfx90a"][0], list(range(2048, 20481, 2048)))
        self.page.search("gemm")
        self.page.click("[role=tab]", "Roofline")
        self.assertIn("Left out: 64 cases with no bytes stated", self.page.texts("#view p")[0])
