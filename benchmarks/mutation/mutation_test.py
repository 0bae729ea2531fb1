#!/usr/bin/env python3
"""Tests the edits, the draw and the accounting."""

from __future__ import annotations

import tempfile
import unittest
from pathlib import Path

from mutation import edits, report, trials
from mutation.edits import Mutant, draw, find_mutants, with_switches

PATH = "kernels/family/file.hip"


def kernel(body: str) -> str:
    return (
        f"__global__ void __launch_bounds__(kThreads * 2) Kernel(int rows, int n) {{\n{body}\n}}\n"
    )


def mutants(body: str, kind: str = "") -> list[Mutant]:
    return [each for each in find_mutants(PATH, kernel(body)) if kind in ("", each.kind)]


def lines(body: str, kind: str = "") -> list[str]:
    return [each.description.removeprefix("Kernel: ") for each in mutants(body, kind)]


def replaced(body: str) -> list[str]:
    return [kernel(body)[each.span.start : each.span.stop] for each in mutants(body)]


class EditsTest(unittest.TestCase):
    def test_each_kind(self) -> None:
        self.assertEqual(lines("x = min(a, b);"), ["x = {min => max}(a, b);"])
        self.assertEqual(lines("x += y;  // a + b"), ["x {+= => -=} y;"])
        self.assertEqual(
            lines("if (i < n - 1) f();", "bound"),
            ["if (i {< => <=} n - 1) f();", "if (i < n - {1 => 0}) f();"],
        )
        self.assertEqual(
            lines("device::AwaitCopies<k - 2>();\n__syncthreads();\n__syncthreads();"),
            [
                "{device::AwaitCopies<k - 2>() =>};",
                "{__syncthreads() =>};",
                "{__syncthreads() =>}; #2",
            ],
        )

    def test_an_index_is_swapped_with_one_in_scope(self) -> None:
        loops = "for (int i = 0; i < 2; ++i) {\nfor (int j = 0; j < 2; ++j)\nf(x[i], j);\ng(i);\n}"
        self.assertEqual(lines(loops, "index"), ["f(x[{i => j}], j);", "f(x[i], {j => i});"])
        self.assertEqual(lines("f(rows);"), [])
        self.assertEqual(lines("int columns;\nf(rows);"), ["f({rows => columns});"])
        self.assertEqual(
            lines("work.row = threadIdx.x;"), ["work.row = {threadIdx.x => blockIdx.x};"]
        )

    def test_operands_follow_precedence(self) -> None:
        self.assertEqual(
            replaced("x = a - b * c[i] - d;"), ["a - b * c[i]", "b * c[i]", "a - b * c[i] - d"]
        )
        self.assertEqual(replaced("if (p) *q += r ? s : t;"), ["*q += r ? s : t"])
        self.assertEqual(replaced("x = y += z = 2;"), ["y += z = 2"])
        self.assertEqual(replaced("if (p) {\n}\nx += 2;"), ["x += 2"])
        self.assertEqual(
            replaced("return p ? A<B<c, d>>::e >> int{f} : -g;"), ["A<B<c, d>>::e >> int{f}"]
        )

    def test_leaves_what_the_compiler_evaluates(self) -> None:
        body = """constexpr int kA = kB + 1;
            static_assert(kA < 4);
            if constexpr (kA > 2) f<kA * 2>();
            const T* pointer;
            float values[kA * 2][kB + 1];
            #if A > 2
            #endif"""
        self.assertEqual(lines(body), [])

    def test_leaves_host_code(self) -> None:
        text = "__device__ int F(int a);\nint Host(int a) { return a + 2; }\n"
        self.assertEqual(find_mutants(PATH, text), [])

    def test_a_switch_keeps_line_numbers_and_evaluates_operands_once(self) -> None:
        body = "x = Next() *\n    y;\nlast();"
        (mutant,) = mutants(body)
        switched = with_switches(kernel(body), [mutant])
        self.assertIn(
            f"Choose<{mutant.number}>(kg_a * kg_b, kg_a + kg_b); }})(Next(), y)", switched
        )
        self.assertEqual(switched.count("Next()"), 1)
        self.assertEqual(switched.splitlines().index("last();"), 3)

    def test_the_draw(self) -> None:
        body = "".join(f"x{i} = a + b * c < d;\n" for i in range(300))
        scarce = find_mutants("kernels/small/file.hip", kernel("__syncwarp();"))
        candidates = mutants(body) + scarce
        drawn = draw(candidates, 100, seed=1)
        self.assertEqual(len({(each.path, each.line) for each in drawn}), 100)
        self.assertIn(scarce[0], drawn)
        self.assertGreaterEqual(sum(each.kind == "bound" for each in drawn), edits.MIN_PER_KIND)
        self.assertNotEqual(drawn, draw(candidates, 100, seed=2))
        moved = draw(scarce + mutants("\n\n" + body), 100, seed=1)
        self.assertEqual([each.name for each in drawn], [each.name for each in moved])


class ReportTest(unittest.TestCase):
    def test_only_a_written_reason_excludes_a_survivor(self) -> None:
        (mutant,) = mutants("__syncthreads();")
        rows = [
            ("wrong", ""),
            ("wrong", "equivalent: It is not."),
            ("", "equivalent: Another barrier follows."),
            ("", "missed: No case is so large."),
            ("", ""),
        ]
        results = [
            report.Result(mutant, trials.Reach(), trials.Outcome(failure), explanation)
            for failure, explanation in rows
        ]
        text = report.render(results, [])
        self.assertIn("| all | 5 | 2 | 1 | 2 | 40.0% | 50.0% |", text)
        self.assertIn("no test reaches it\n  - NOT EXPLAINED", text)
        self.assertIn("Killed, so their explanations must go", text)

    def test_an_explanation_needs_a_label_and_a_reason(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "explanations.json"
            for text in "equivalent: ", "harmless: It looks so.":
                path.write_text(f'{{"model-labelled": {{"name": "{text}"}}}}')
                with self.assertRaisesRegex(SystemExit, "'name' needs 'LABEL: REASON'"):
                    report.read_explanations(path)


if __name__ == "__main__":
    unittest.main()
