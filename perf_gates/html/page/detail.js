// One case: its figures, why it changed, its samples and its past.

import { axis, chart, color, hover, nameAxis, toneColor } from "page/charts.js";
import { element, facts } from "page/dom.js";
import * as format from "page/format.js";
import { historyChart } from "page/history.js";
import { bothSides, hasMetric, MEMORY_PARTS, METRICS, metricText, ownTone } from "page/metrics.js";

export const verdictBadge = (row) =>
  element(`span.badge.${row.tone}`, {}, row.fails ? row.verdict.toUpperCase() : row.verdict);

function samplesFigure(row, sides) {
  const unit = format.timeUnit(sides[0].time);
  const what = row.repetitions ? "repetition" : "process";
  const data = sides.flatMap((side, y) => {
    const samples = row.repetitions ?? side.samples;
    const shade = side === row.base ? color("muted") : toneColor(ownTone(row));
    // In the order run, from top to bottom, which also keeps equal times apart.
    const offset = (i) => (samples.length > 1 ? 0.5 * (i / (samples.length - 1) - 0.5) : 0);
    const dots = {
      name: side === row.base ? "base" : "head",
      mode: "markers",
      x: samples.map((time) => time / unit.size),
      y: samples.map((_, i) => y + offset(i)),
      hovertext: samples.map((time, i) => hover(`${what} ${i + 1}`, format.duration(time))),
      marker: { color: shade, size: 9, opacity: 0.7 },
    };
    const centre = {
      mode: "lines",
      x: [side.time / unit.size, side.time / unit.size],
      y: [y - 0.38, y + 0.38],
      hovertext: hover(format.duration(side.time)),
      line: { color: shade, width: 2 },
    };
    return [dots, centre];
  });
  const allowed = row.base.time &&
    row.tolerance && {
      type: "rect",
      layer: "below",
      x0: (row.base.time * (1 - row.tolerance)) / unit.size,
      x1: (row.base.time * (1 + row.tolerance)) / unit.size,
      yref: "paper",
      y0: 0,
      y1: 1,
      fillcolor: color("muted"),
      opacity: 0.12,
      line: { width: 0 },
    };
  const layout = {
    xaxis: axis(`time per call (${unit.name})${allowed ? "; the tolerance is shaded" : ""}`),
    yaxis: { ...nameAxis(sides.map((side) => side.tag)), showgrid: false },
    shapes: allowed ? [allowed] : [],
  };
  return { data, layout };
}

function figures({ base, head, ...row }) {
  const both = (before, after) => format.joinPresent([before, after], " → ");
  const counts = [...head.counts].map(([name, value]) => {
    const before = base.counts.get(name);
    return [
      format.words(name),
      both(before !== value && format.count(before), format.count(value)),
    ];
  });
  return facts([
    ["time", both(format.duration(base.time), format.duration(head.time))],
    ["change", format.change(row.change)],
    ["95% interval", format.interval(row.interval)],
    ["tolerance", format.percent(row.tolerance)],
    ["least detectable", format.percent(row.detectable)],
    ["process noise", both(format.percent(base.noise), format.percent(head.noise))],
    ["TFLOP/s", format.significant(head.tflops)],
    ["GB/s", format.significant(head.gbps)],
    [`of the ${head.roof} peak`, format.percent(head.share)],
    ...counts,
    ["tag", row.tag],
    ["device", row.device],
  ]);
}

function metricFigures(row) {
  const describe = (metric) => {
    const { verdict = "pass", tone, interval, tolerance } = row.metrics.get(metric.kind) ?? {};
    const limits = format.joinPresent(
      [
        verdict !== "pass" && verdict,
        interval && `95% interval ${format.interval(interval)}`,
        tolerance !== undefined && `tolerance ${format.percent(tolerance)}`,
      ],
      ", ",
    );
    return [
      element(verdict === "pass" ? "span" : `span.toned.${tone}`, {}, metricText(metric, row)),
      limits && element("span.muted", {}, ` (${limits})`),
    ];
  };
  const known = (metric) => hasMetric(metric, row);
  const pairs = [
    ...METRICS.filter(known).map((metric) => [metric.name, describe(metric)]),
    ...MEMORY_PARTS.filter(known).map((part) => [part.name, bothSides(part, row)]),
  ];
  return pairs.length > 0 && facts(pairs);
}

const block = (title, text) =>
  text && element("div", {}, element("p.muted", {}, title), element("pre", {}, text));

export function caseDetail(row, history) {
  const sides = [row.base, row.head].filter((side) => side.time);
  const mend = { improved: "lock in", regression: "accept" }[row.verdict] ?? "mend";
  const past = history.filter(
    (series) =>
      series.id === row.id &&
      (series.device === row.device || !row.device) &&
      (series.timed || series.shifts.length > 0),
  );
  const title = `Samples: each dot is a ${row.repetitions ? "repetition" : "process"}`;
  return element(
    "div.detail",
    {},
    element("div.heading", {}, verdictBadge(row), element("h2.name", {}, row.id)),
    element(
      "div.stack",
      {},
      figures(row),
      metricFigures(row),
      row.message && element("p", {}, row.message),
      block("What changed with it", row.explanation),
      block("To reproduce", row.reproduce),
      block(`To ${mend}`, row.mend),
    ),
    sides.length > 0 &&
      chart(title, 70 + 60 * sides.length, () => samplesFigure(row, sides), `${row.id} samples`),
    past.slice(0, 4).map((series) => historyChart(series, 200)),
  );
}
