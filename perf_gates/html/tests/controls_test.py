"""Choosing, filtering, following links and copying, and what survives a reload."""

import re

from browser import write_results
from fixture import ReportTest, judged, timed
from selenium.webdriver import ActionChains, Keys

CHOSEN = "tr[aria-selected=true]"
# The times rise as the changes do, so that the worst case is also the slowest.
MANY = [
    judged(f"{'ab'[i % 2]}/n{i}", "REGRESSION" if i > 195 else "PASS", i / 1000)
    for i in range(199, -1, -1)
]


class Controls(ReportTest):
    def assert_chosen(self, name):
        """The row is highlighted, wholly in sight, and the one that the panel shows."""
        self.assertEqual(self.page.texts(f"{CHOSEN} .name"), [name])
        self.assertEqual(self.page.texts("#detail h2"), [name])
        (row,), (table,) = self.page.boxes(CHOSEN), self.page.boxes(".scroller")
        self.assertGreaterEqual(row["top"] + 1, self.page.boxes("th")[0]["bottom"])
        self.assertLessEqual(row["bottom"], table["bottom"])

    def test_the_chosen_row_stays_in_sight(self):
        self.show_report("REGRESSION", MANY)
        self.page.click("th button", "time")
        self.page.click("th button", "time")
        self.assert_chosen("a/n0")
        self.page.click("td", "b/n3")
        for steps in ("th button", "time"), ("#theme",), ("th button", "case"):
            self.page.click(*steps)
            self.assert_chosen("b/n3")
        self.page.click("[role=tab]", "Changes")
        self.page.click("[role=tab]", "Cases")
        self.assert_chosen("b/n3")
        self.page.search("n")
        self.assert_chosen("b/n3")
        self.page.reload()
        self.assert_chosen("b/n3")
        self.assertEqual(self.page.texts("th[aria-sort=ascending]"), ["case"])

    def test_keys_move_the_choice_from_the_start(self):
        self.show_report("REGRESSION", MANY)
        for key, name in [
            (Keys.DOWN, "a/n198"),
            (Keys.END, "a/n0"),
            (Keys.DOWN, "a/n0"),
            (Keys.UP, "b/n1"),
            (Keys.HOME, "b/n199"),
        ]:
            self.page.press(key)
            self.assert_chosen(name)
        self.page.search("a/")
        self.page.press(Keys.DOWN)
        self.page.press(Keys.END)  # which is the search box's own
        self.assert_chosen("a/n196")
        self.page.click("[role=tab]", "Cases")
        self.page.press(Keys.RIGHT)
        self.assertEqual(self.page.texts("[role=tab][aria-selected=true]"), ["Changes"])

    def test_the_badges_count_what_the_filters_find(self):
        self.show_report("REGRESSION", MANY)
        self.assertEqual(self.page.texts("#summary button"), ["regression 4", "pass 196"])
        self.page.search("n19")
        self.assertEqual(self.page.texts("#summary button"), ["regression 4", "pass 7"])
        self.page.select("#op", "a")
        self.page.click("#summary button", "regression")
        self.assertEqual(self.page.texts("#summary button"), ["regression 2", "pass 3"])
        self.page.reload()
        self.assertEqual(self.column("case"), ["a/n198", "a/n196"])
        self.assertEqual(self.page.texts("[aria-pressed=true]"), ["regression 2"])

    def test_a_plot_stays_as_it_was_left(self):
        cases = [
            timed(f"{op}/n{size}_k{k}", size * k, bytes=1e6)
            for op in ("a", "b")
            for size in (1, 2, 3, 4)
            for k in (1, 2)
        ]
        self.show_results(cases, tab="Throughput")

        def state():
            traces = self.page.plot()
            layout = self.page.evaluate("document.querySelector('.plot').layout")
            return {
                "titles": self.page.texts("h3") + self.page.texts(".ytitle"),
                "ranges": [layout[axis]["range"] for axis in ("xaxis", "yaxis")],
                "visible": [trace["visible"] for trace in traces],
            }

        def paper():
            return self.page.evaluate("document.querySelector('.plot').layout.paper_bgcolor")

        self.page.search("b/")
        self.page.select("[name=Show]", "time (µs)")
        whole = state()
        area = self.page.driver.find_element("css selector", ".nsewdrag")

        def zoom():
            drag = ActionChains(self.page.driver, duration=0).click_and_hold(area)
            drag.move_by_offset(60, 30).move_by_offset(60, 30).release().perform()
            self.page.wait(lambda: "Reset" in self.page.texts(".chart button:not([hidden])"))

        zoom()
        # Plotly times a double click, and a busy machine would miss it.
        self.page.evaluate("void document.querySelector('.plot').emit('plotly_doubleclick')")
        self.page.wait(lambda: state() == whole)
        zoom()
        self.page.click(".legendtoggle")
        self.page.wait(lambda: state()["visible"] == ["legendonly", True])
        left = state()
        self.assertEqual(left["titles"], ["b", "time (µs)"])
        self.assertGreater(left["ranges"][0][0], 2)

        self.page.click("#theme")
        self.assertEqual((state(), paper()), (left, "#181e28"))
        self.page.reload()
        self.assertEqual((state(), paper()), (left, "#181e28"))
        self.page.click(".chart button", "Reset")
        self.assertEqual(state(), whole)

    def test_an_address_from_another_report_still_shows_the_page(self):
        self.show_results([timed(f"a/n{size}", size) for size in (1, 2)])
        nonsense = "op=z&verdict=z&case=%&case.sort=-z&metric=z&size=z&scale=z&throughput.plots=-"
        self.page.evaluate("location.hash = arguments[0]", f"z?{nonsense}")
        self.page.settle()
        self.assert_chosen("a/n1")
        self.page.click("[role=tab]", "Throughput")
        self.assertEqual(self.page.plot()[0]["y"], [1, 2])

    def test_a_remark_links_to_its_case_and_commits(self):
        self.write_history()
        tail = {"kind": "TAIL", "verdict": "REGRESSION", "change": 3}
        cases = [
            *MANY,
            judged("stepped/n1", "PASS", 0),
            judged("c/n1", "REGRESSION", 0, metrics=[tail]),
        ]
        self.show_report("REGRESSION", cases, "--history=h.db")
        step = "+30.0% between c6 2030-01-07 and c7 2030-01-08"
        self.assertIn(f"slowed, and stayed so. stepped/n1: {step}", self.page.texts("li")[1])
        self.page.search("b/")
        self.page.click(".remarks a", "stepped/n1")
        self.assert_chosen("stepped/n1")
        self.assertIn(step, self.page.texts("#detail")[0])
        self.assertIn("bisect --good=c6 --bad=c7", self.page.texts("#detail pre")[0])
        self.page.driver.back()
        self.page.wait(lambda: self.page.texts("#detail h2") == ["b/n199"])
        self.assertEqual(self.page.texts("[role=tab]")[0], "Cases 100")
        self.page.click(".remarks a", "c/n1")
        self.assert_chosen("c/n1")

        self.show_report("REGRESSION", MANY, "--history=h.db")
        self.page.click(".remarks a", "stepped/n1")
        self.assertEqual(self.page.texts("[role=tab][aria-selected=true]"), ["History"])
        self.assertEqual(self.page.texts(f"{CHOSEN} .name"), ["stepped/n1"])

    def test_a_command_names_the_folder_in_which_the_gate_ran(self):
        self.folder = self.folder.resolve() / "a <b>folder"
        for side, time in ("base", 100), ("head", 200):
            write_results(self.folder / f"{side}.json", [timed("a/n1", time)])
        self.kernelgate("compare", "base.json", "head.json", "--html=page.html", code=1)
        self.page.open(self.folder / "page.html")
        self.assertRegex(
            " ".join(self.page.texts("#detail p")),
            f"To reproduce, from {re.escape(str(self.folder))}",
        )

    def test_a_command_says_where_to_run_it_and_is_copied_whole(self):
        flags = ["--base=old-build", "--head=new-build", "'--case=a<b, c>/n1'", "--time-limit=5"]
        command = " ".join(["bin/kernelgate", "ab", *flags * 3])
        environment = {"device": {"key": "gpu"}, "host": "node7", "commit": "c0ffee"}
        case = judged("a/n1", "REGRESSION", 0.1, reproduce_command=command)
        self.show_report("REGRESSION", [case], head_environments=[environment])
        self.assertIn(
            "To reproduce, from the folder where the gate ran on node7 at commit c0ffee",
            self.page.texts("#detail p"),
        )
        for width in 1400, 640, 390:
            self.page.resize(width)
            lines = self.page.wrapped_lines("#detail pre")
            self.assertGreater(len(lines), 1)
            self.assertEqual(" ".join(line.strip() for line in lines), command)
            self.assertTrue(all(line.count("'") % 2 == 0 for line in lines), lines)
        self.page.click("#detail button", "Copy")
        box = self.page.driver.find_element("id", "search")
        box.send_keys(Keys.CONTROL, "v")
        self.assertEqual(box.get_property("value"), command)
