// From the page's data (page.proto, as JSON) to rows for the table and points for the plots.
// JSON leaves out a field that has its default value, and quotes 64-bit integers.

import { joinPresent, printable, shortCommit, words } from "page/format.js";
import { parseId } from "page/ids.js";
import { findPeaks, shareOfPeak } from "page/peaks.js";

const TONES = { improved: "info", pass: "good", measured: "info", error: "bad", wrong: "bad" };
const WRONG_RESULT = "the result is wrong"; // kWrongResult in html.cc
const DOUBTFUL = ["inconclusive", "waived", "quarantined"];

function toneOf(verdict, fails) {
  if (fails) return "bad";
  return TONES[verdict] ?? (DOUBTFUL.includes(verdict) ? "warn" : "plain");
}

const memoryOf = (memory) => ({
  workspace: Number(memory.workspace_bytes ?? 0),
  peak: Number(memory.peak_allocated_bytes ?? 0),
  leak: Number(memory.leaked_bytes_per_call ?? 0),
});

/** How a case, or one of its metrics, was judged. */
function judgementOf(entry, fails) {
  const verdict = words(String(entry.verdict ?? "ERROR"));
  return {
    verdict,
    tone: toneOf(verdict, fails),
    change: entry.change,
    interval: entry.interval && { low: 0, high: 0, ...entry.interval },
    tolerance: entry.tolerance,
  };
}

/** One side of a case. `labels` has its id, op, tag and device. */
function makeSide(labels, parsed, measured = {}) {
  const { time_ns: time, tflops, gigabytes_per_second: gbps } = measured;
  return {
    ...labels,
    ...parsed,
    machine: labels.device || labels.tag,
    time,
    tflops,
    gbps,
    flops: tflops * time * 1e3,
    bytes: gbps * time,
    tail: measured.tail_ns,
    host: measured.host_ns,
    memory: measured.memory && memoryOf(measured.memory),
    noise: measured.noise,
    samples: measured.samples_ns ?? [],
    counts: new Map(Object.entries(measured.counts ?? {}).map(([name, n]) => [name, Number(n)])),
  };
}

const labelsOf = (entry, device) => ({
  id: printable(entry.id),
  op: printable(entry.op),
  device: printable(device),
});

/** Tells rows apart in the page's address. */
const keyOf = (...parts) => joinPresent(parts, " ");

/** Where a report's commands are to be run. Not every report names the folder. */
function placeOf(folder, environment = {}) {
  const host = environment.host && `on ${environment.host}`;
  const commit = environment.commit && `at commit ${shortCommit(environment.commit)}`;
  return printable(
    joinPresent(["from", folder || "the folder where the gate ran", host, commit], " "),
  );
}

function judgedRow(entry, placeOn) {
  const labels = labelsOf(entry, entry.device);
  const parsed = parseId(labels.id);
  const metrics = (entry.metrics ?? []).map((metric) => [
    metric.kind ?? "TAIL",
    judgementOf(metric, entry.fails && metric.verdict === "REGRESSION"),
  ]);
  const gate = words(String(entry.gate ?? "PAIRED"));
  // A device with no name is still one device.
  const side = (tag, measured) => ({
    ...makeSide({ ...labels, tag }, parsed, measured),
    machine: labels.device,
  });
  return {
    ...labels,
    key: keyOf(labels.id, labels.device, gate),
    tag: "",
    gate,
    ...judgementOf(entry, entry.fails),
    fails: Boolean(entry.fails),
    metrics: new Map(metrics),
    message: printable(entry.message),
    explanation: printable(entry.explanation),
    reproduce: printable(entry.reproduce_command),
    mend: printable(entry.mend_command),
    place: placeOn(entry.device),
    base: side(gate === "stored" ? "baseline" : "base", entry.base),
    head: side("head", entry.head),
    detectable: entry.smallest_detectable,
  };
}

function measuredRow(entry, run) {
  const labels = { ...labelsOf(entry, run.device), tag: printable(run.tag) };
  const parsed = parseId(labels.id, entry.variant && printable(entry.variant));
  const failure = entry.problem?.startsWith(WRONG_RESULT) ? "wrong" : "error";
  const verdict = entry.problem ? failure : entry.unsupported ? "unsupported" : "measured";
  return {
    ...labels,
    key: keyOf(labels.id, labels.device, labels.tag),
    gate: "",
    verdict,
    tone: toneOf(verdict, false),
    metrics: new Map(),
    message: printable(entry.problem ?? entry.unsupported),
    base: makeSide(labels, parsed),
    head: makeSide(labels, parsed, entry.measured),
    repetitions: entry.repetitions_ns,
  };
}

const rowsOf = (runs) => runs.flatMap((run) => (run.cases ?? []).map((c) => measuredRow(c, run)));

/**
 * A pull request has two rows for a case, which share their head. A stored baseline is no point:
 * it states no rate, and another card measured it.
 */
function pointsOf(rows) {
  const points = new Map();
  const sides = (row) => (row.gate === "paired" ? [row.head, row.base] : [row.head]);
  for (const side of rows.flatMap(sides)) {
    const key = JSON.stringify([side.id, side.tag, side.device]);
    if (side.time && !points.has(key)) points.set(key, side);
  }
  return [...points.values()];
}

function seriesOf(timeline) {
  const runs = timeline.runs.map((run) => ({ date: run.date, commit: printable(run.commit) }));
  return (timeline.series ?? []).map((entry) => {
    const series = {
      ...labelsOf(entry, timeline.device),
      timeline: printable(timeline.name),
      metric: printable(entry.metric),
      timed: entry.metric.endsWith("_ns"),
      values: entry.values,
      positions: entry.runs ?? entry.values.map((_, i) => i),
      runs,
    };
    series.shifts = (entry.shifts ?? []).map((shift) => ({
      ...{ from: 0, before: 0, after: 0, holds: false, ...shift },
      key: keyOf(series.id, series.timeline, series.metric, shift.to),
      series,
    }));
    return series;
  });
}

/** Whether a series of the history is a row's own past. */
export const isPastOf = (series, row) =>
  series.id === row.id && (series.device === row.device || !row.device);

export function buildModel(page) {
  const runs = page.runs ?? [];
  const shownRuns = runs.filter((run) => !run.peaks_only);
  const environments = page.report?.head_environments ?? [];
  const byDevice = new Map(environments.map((each) => [each.device?.key, each]));
  const placeOn = (device) => placeOf(page.report.working_folder, byDevice.get(device));
  const judged = (page.report?.cases ?? []).map((entry) => judgedRow(entry, placeOn));
  const rows = [...judged, ...rowsOf(shownRuns)];
  const points = pointsOf(rows);
  const peaks = findPeaks([...points, ...pointsOf(rowsOf(runs.filter((run) => run.peaks_only)))]);
  for (const side of rows.flatMap((row) => [row.head, row.base])) {
    if (side.time) Object.assign(side, shareOfPeak(side, peaks));
  }
  const history = (page.timelines ?? []).flatMap(seriesOf);
  return { page, runs: shownRuns, rows, points, peaks, history };
}
