// Each case's change with its interval.

import { chartCard, sourcesOf } from "page/charts.js";
import { paragraph } from "page/dom.js";
import * as format from "page/format.js";
import { color, hover, namedRows, toneColor } from "page/layout.js";
import { distinct, largest, median } from "page/lists.js";
import { causesOf } from "page/metrics.js";
import { shortener } from "page/names.js";
import { omissions } from "page/omissions.js";

const MOST_ROWS = 40;
const ROW_HEIGHT = 24;

export const isCompared = (row) => row.change !== undefined;

function figure(rows, width) {
  const varied = ["device", "gate"].filter((key) => distinct(rows, (row) => row[key]).length > 1);
  const names = rows.map((row) => format.joinPresent([row.id, ...varied.map((key) => row[key])]));
  const { layout, barWidth } = namedRows(names, width, ROW_HEIGHT);
  // The wide tolerance of a very short kernel would otherwise set the scale.
  const usual = median(rows.map((row) => row.tolerance ?? 0));
  const limit = 2 * Math.max(usual, largest(rows.map((row) => Math.abs(row.change))));
  const bands = rows.map((row) => 100 * Math.min(row.tolerance ?? 0, limit));
  const tolerances = {
    type: "bar",
    orientation: "h",
    y: rows.map((_, i) => i),
    x: bands.map((band) => 2 * band),
    base: bands.map((band) => -band),
    width: barWidth,
    marker: { color: color("muted"), opacity: 0.14 },
    hoverinfo: "skip",
  };
  const changes = distinct(rows, (row) => row.tone).map((tone) => {
    const chosen = rows.filter((row) => row.tone === tone);
    const reach = (end) =>
      chosen.map((row) => 100 * Math.abs((row.interval?.[end] ?? row.change) - row.change));
    return {
      mode: "markers",
      x: chosen.map((row) => 100 * row.change),
      y: chosen.map((row) => rows.indexOf(row)),
      error_x: { array: reach("high"), arrayminus: reach("low"), color: toneColor(tone), width: 3 },
      marker: { color: toneColor(tone), size: 8 },
      hovertext: chosen.map((row) =>
        hover(
          row.id,
          `${row.verdict}, ${format.change(row.change)}`,
          format.interval(row.interval),
        ),
      ),
    };
  });
  const xaxis = {
    title: "change; right is slower, and the tolerance is shaded",
    side: "top",
    ticksuffix: "%",
    zeroline: true,
    zerolinecolor: color("muted"),
  };
  return { data: [tolerances, ...changes], layout: { ...layout, xaxis } };
}

/** A case that only its metrics fail is drawn by those. */
function changesOf(row) {
  const causes = causesOf(row);
  if (causes.length === 0) return [row];
  return causes.map(({ kind, name }) => {
    const judged = row.metrics.get(kind);
    // A leak, or memory that rose from none, has no finite change.
    return { ...row, ...judged, id: `${row.id} · ${name}`, change: judged.change ?? Infinity };
  });
}

export function changesView(_, { rows }) {
  const changes = rows.flatMap(changesOf);
  const compared = changes.filter((row) => Number.isFinite(row.change));
  const unbounded = distinct(
    changes.filter((row) => row.change === Infinity),
    (row) => row.id,
  );
  const named = unbounded.slice(0, MOST_ROWS);
  const names = named.map(shortener(named, 80)).join("; ");
  const more = unbounded.length > MOST_ROWS ? "; …" : "";
  const notes = [
    names && paragraph(`These regressions have no percentage to draw: ${names}${more}`),
    omissions(changes, (row) => !isCompared(row) && "no percentage against a base"),
  ];
  if (compared.length === 0) return notes;
  const shown = compared
    .sort((a, b) => b.fails - a.fails || Math.abs(b.change) - Math.abs(a.change))
    .slice(0, MOST_ROWS)
    .sort((a, b) => b.change - a.change);
  const part = `the ${MOST_ROWS} of ${format.count(compared.length)} that fail or moved most`;
  const title = `Changes and their 95% intervals${compared.length > MOST_ROWS ? `: ${part}` : ""}`;
  const card = chartCard({
    title,
    caption: sourcesOf(shown),
    height: 80 + ROW_HEIGHT * shown.length,
    figure: (width) => figure(shown, width),
  });
  return [...notes, card];
}
