// The table of cases, beside the chosen one's details.

import { releaseCharts } from "page/charts.js";
import { caseDetail, verdictBadge } from "page/detail.js";
import { element } from "page/dom.js";
import * as format from "page/format.js";
import { distinct, largest, median } from "page/lists.js";
import { causesOf, hasMetric, METRICS, metricText, ownTone } from "page/metrics.js";
import { numberColumn, table } from "page/table.js";

/** All rows share one scale, which no outlier may stretch until the usual tolerance is unseen. */
function changeGauge(rows) {
  const tolerance = median(rows.map((row) => row.tolerance ?? 0));
  const widest = largest(rows.map((row) => Math.abs(row.change ?? 0)));
  const reach = 1.15 * Math.max(tolerance, Math.min(widest, 0.5), 0.01);
  const place = (change) => 50 + 50 * Math.max(-1, Math.min(1, change / reach));
  const span = (kind, low, high) =>
    element(`span.${kind}`, { style: { left: `${place(low)}%`, right: `${100 - place(high)}%` } });
  return (_, row) =>
    element(
      `div.gauge.wide.${ownTone(row)}`,
      { title: format.interval(row.interval) },
      row.tolerance && span("band", -row.tolerance, row.tolerance),
      element("span.zero", {}),
      span("interval", row.interval.low, row.interval.high),
      element(Math.abs(row.change) > reach ? "span.point.beyond" : "span.point", {
        style: { left: `${place(row.change)}%` },
      }),
    );
}

const shareGauge = (share, row) =>
  element(
    "div.gauge",
    {},
    element("span.fill", { style: { width: `${100 * Math.min(share, 1)}%` } }),
    element("span.label", {}, `${(100 * share).toFixed(0)}% ${row.head.roof}`),
  );

function countColumn(name) {
  const show = (value, row) => {
    const before = row.base.counts.get(name) ?? value;
    if (before === value) return format.count(value);
    return element(
      causesOf(row).length > 0 ? "span" : `span.toned.${row.tone}`,
      {},
      `${format.count(before)} → ${format.count(value)}`,
    );
  };
  return numberColumn(format.words(name), (row) => row.head.counts.get(name), show);
}

function metricColumn(metric, rows) {
  const having = rows.filter((row) => hasMetric(metric, row));
  if (having.length === 0) return false;
  const compared = having.some((row) => metric.value(row.base) !== undefined);
  const show = (_, row) => {
    const { verdict = "pass", tone } = row.metrics.get(metric.kind) ?? {};
    const text = metricText(metric, row);
    return verdict === "pass" ? text : element(`span.toned.${tone}`, {}, text);
  };
  // A time sorts by its change where there is a base, as the typical time has a column for that.
  const value = (row) => {
    const [before, after] = [row.base, row.head].map(metric.value);
    if (metric.exact || !compared || after === undefined) return after;
    return before ? after / before : 1;
  };
  return numberColumn(metric.name, value, show);
}

function columnsFor(rows) {
  const ifVaried = (title) =>
    distinct(rows, (row) => row[title]).length > 1 && { title, value: (row) => row[title] };
  const showChange = (change, row) =>
    element(
      row.verdict === "pass" || causesOf(row).length > 0 ? "span" : `span.toned.${row.tone}`,
      {},
      format.change(change),
    );
  const countsOf = (list) => list.flatMap((row) => [...row.head.counts.keys()]);
  const moved = (row) =>
    countsOf([row]).filter(
      (name) =>
        row.base.counts.has(name) && row.base.counts.get(name) !== row.head.counts.get(name),
    );
  // Those that moved come first, as not all will be in sight.
  const counts = new Set([...rows.flatMap(moved), ...countsOf(rows)]);
  const verdicts = distinct(rows, (row) => row.verdict);
  return [
    verdicts.join() !== "measured" && {
      title: "verdict",
      // The report has the worst first.
      value: (row) => -verdicts.indexOf(row.verdict),
      show: (_, row) => verdictBadge(row),
    },
    { title: "case", kind: "name", value: (row) => row.id },
    {
      title: "cause",
      value: (row) =>
        causesOf(row)
          .map((metric) => metric.name)
          .join(", "),
      show: (names) => element("span.toned.bad", {}, names),
    },
    ifVaried("tag"),
    ifVaried("device"),
    ifVaried("gate"),
    numberColumn("base", (row) => row.base.time, format.duration),
    { ...numberColumn("time", (row) => row.head.time, format.duration), main: true },
    { ...numberColumn("change", (row) => row.change, showChange), main: true },
    {
      title: "95% interval",
      value: (row) => row.interval?.low,
      show: changeGauge(rows),
    },
    ...METRICS.map((metric) => metricColumn(metric, rows)),
    numberColumn("TFLOP/s", (row) => row.head.tflops, format.significant),
    numberColumn("GB/s", (row) => row.head.gbps, format.significant),
    { title: "of peak", value: (row) => row.head.share, show: shareGauge },
    ...[...counts].map(countColumn),
  ].filter(Boolean);
}

export function casesView(model, { rows }) {
  const detail = element("div.card", { id: "detail" });
  const list = table("case", columnsFor(model.rows), rows, (row) => {
    detail.replaceChildren(caseDetail(row, model.history));
    if (detail.isConnected) releaseCharts();
  });
  return element("div.stack.master", {}, list, detail);
}
