// What is gated beside the typical time: the slow tail, the host time and device memory.

import * as format from "page/format.js";

const BYTES = { show: format.bytes, exact: true };

export const METRICS = [
  { kind: "TAIL", name: "slow tail", value: (side) => side.tail, show: format.duration },
  { kind: "HOST_TIME", name: "host time", value: (side) => side.host, show: format.duration },
  {
    kind: "MEMORY",
    name: "memory",
    value: (side) => side.memory && side.memory.workspace + side.memory.peak,
    ...BYTES,
  },
  { kind: "LEAK", name: "leak", value: (side) => side.memory?.leak, ...BYTES },
];

export const MEMORY_PARTS = [
  { name: "workspace", value: (side) => side.memory?.workspace, ...BYTES },
  { name: "peak allocations", value: (side) => side.memory?.peak, ...BYTES },
];

/** Whether either side has the metric, and for bytes more than none. */
export const hasMetric = (metric, row) => Boolean(metric.value(row.base) || metric.value(row.head));

/** "130 µs → 520 µs". Bytes that are the same on both sides are given once. */
export function bothSides(metric, row) {
  const [before, after] = [row.base, row.head].map(metric.value);
  if (before === undefined || (metric.exact && before === after)) return metric.show(after);
  return `${metric.show(before)} → ${metric.show(after) || "?"}`;
}

/** "130 µs → 520 µs, +300.0%". */
export function metricText(metric, row) {
  const change = row.metrics.get(metric.kind)?.change;
  const shown = metric.exact && change === 0 ? undefined : change;
  return format.joinPresent([bothSides(metric, row), format.change(shown)], ", ");
}

/** The metrics that make the row a regression. */
export const regressedMetrics = (row) =>
  METRICS.filter(
    ({ kind }) => row.verdict === "regression" && row.metrics.get(kind)?.verdict === "regression",
  );

/** Those of a regression whose own change is within its tolerance, and so does not explain it. */
export const causesOf = (row) => (row.change <= (row.tolerance ?? 0) ? regressedMetrics(row) : []);

/** The tone of the typical time or the counts, which is not the row's if a metric alone failed. */
export const ownTone = (row) => (causesOf(row).length > 0 ? "good" : row.tone);
