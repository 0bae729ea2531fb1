// Each case over the runs of a history, with the steps and creep that were found.

import { axis, chart, color, hover, label } from "page/charts.js";
import { cardGrid, element, paragraph } from "page/dom.js";
import * as format from "page/format.js";
import { distinct, largest, smallest } from "page/lists.js";
import { numberColumn, table } from "page/table.js";

const tableState = {};

const show = (series, value) => (series.timed ? format.duration(value) : format.count(value));
const changeOf = (shift) => shift.after / shift.before - 1;
const changeText = (shift) => (shift.before > 0 ? format.change(changeOf(shift)) : "from 0");
const toneOf = (shift) => (shift.holds ? "bad" : shift.after < shift.before ? "good" : "warn");
const day = (run) => run.date.slice(0, 10);
const runName = (run) => format.joinPresent([format.shortCommit(run.commit), day(run)], " ");

function figure(series) {
  const { runs, values, positions } = series;
  const unit = series.timed ? format.timeUnit(values[0]) : { size: 1 };
  const line = {
    mode: "lines+markers",
    x: positions,
    y: values.map((value) => value / unit.size),
    hovertext: values.map((value, i) => hover(runName(runs[positions[i]]), show(series, value))),
    line: { color: color("accent"), width: 1.5 },
    marker: { size: values.length > 120 ? 2 : 5 },
  };
  const shifts = series.shifts.map((shift) => ({
    mode: "lines+text",
    x: [shift.from, shift.to],
    y: [shift.before / unit.size, shift.after / unit.size],
    text: ["", `${changeText(shift)} `],
    textposition: "top left",
    textfont: { color: color(toneOf(shift)) },
    hoverinfo: "skip",
    line: { color: color(toneOf(shift)), width: 3, dash: shift.creep ? "dot" : "solid" },
  }));
  // By position, not date: runs may be minutes or months apart.
  const ticks = distinct([0, 1, 2, 3, 4], (i) => Math.round((i * (runs.length - 1)) / 4));
  // The height spans 10% at least, so that small noise looks small.
  const [low, high] = [smallest(line.y), largest(line.y)];
  const room = Math.max(0.2 * (high - low), 0.05 * high) || 1;
  const layout = {
    xaxis: { tickvals: ticks, ticktext: ticks.map((i) => label(day(runs[i]))) },
    yaxis: axis(
      series.timed
        ? `${series.metric.replace("_ns", "")} (${unit.name})`
        : format.words(series.metric),
      {
        range: [Math.max(0, low - room), high + room],
      },
    ),
  };
  return { data: [line, ...shifts], layout };
}

export function historyChart(series, height) {
  return chart(`${series.id} on ${series.timeline}`, height, () => figure(series));
}

function shiftTable(found, severalTimelines) {
  const command = element("pre", {});
  const columns = [
    { title: "case", kind: "name", value: (row) => row.series.id },
    { title: "runs of", width: 200, value: (row) => (severalTimelines ? row.series.timeline : "") },
    {
      title: "metric",
      width: 170,
      value: ({ series }) => (series.metric === "time_ns" ? "" : series.metric),
    },
    { title: "kind", width: 70, value: (row) => (row.creep ? "creep" : "step") },
    numberColumn(
      "before",
      100,
      (row) => row.before,
      (value, row) => show(row.series, value),
    ),
    numberColumn(
      "after",
      100,
      (row) => row.after,
      (value, row) => show(row.series, value),
    ),
    numberColumn("change", 90, changeOf, (_, row) =>
      element(`span.toned.${toneOf(row)}`, {}, changeText(row)),
    ),
    { title: "from", width: 228, value: (row) => runName(row.series.runs[row.from]) },
    { title: "to", width: 228, value: (row) => runName(row.series.runs[row.to]) },
    { title: "note", width: 190, value: (row) => format.printable(row.note) },
  ];
  const onChoose = (row) => {
    command.hidden = !row.bisect_command;
    command.textContent = format.printable(row.bisect_command);
  };
  return [table(columns, found, tableState, onChoose), command];
}

export function historyView(model, { history }) {
  const found = history
    .flatMap((series) => series.shifts.map((shift) => ({ holds: false, ...shift, series })))
    .sort((a, b) => b.holds - a.holds || changeOf(b) - changeOf(a) || 0);
  const worstFirst = new Set([...found.map((shift) => shift.series), ...history]);
  const severalTimelines = distinct(model.history, (series) => series.timeline).length > 1;
  const none = paragraph("No step or creep was found. A time needs 8 runs to be searched.");
  return [
    ...(found.length > 0 ? shiftTable(found, severalTimelines) : [none]),
    ...cardGrid([...worstFirst], (series) => element("div.card", {}, historyChart(series, 240))),
  ];
}
