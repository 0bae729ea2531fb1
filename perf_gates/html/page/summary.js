// The verdict, which comes first.

import { element } from "page/dom.js";
import { count, counted, joinPresent, printable } from "page/format.js";
import { distinct, groups } from "page/lists.js";
import { METRICS, metricText, regressedMetrics } from "page/metrics.js";

const MOST_CASES_NAMED = 3;

function headline({ page, rows, history }) {
  if (page.report) {
    const tone = { PASS: "good", REGRESSION: "bad", WRONG: "bad" }[page.outcome] ?? "warn";
    return { tone, outcome: page.outcome, title: "", totals: page.totals };
  }
  if (rows.length > 0 || history.length === 0) {
    const tags = distinct(rows, (row) => row.tag || row.device);
    const has = (verdict) => rows.some((row) => row.verdict === verdict);
    return {
      tone: has("wrong") ? "bad" : has("error") ? "warn" : "info",
      outcome: has("wrong") ? "WRONG" : "RESULTS",
      title: tags.length > 6 ? counted(tags.length, "tag") : joinPresent(tags, ", "),
      totals: `${counted(rows.length, "case")}, not judged against a base`,
    };
  }
  return {
    tone: history.some((series) => series.shifts.some((shift) => shift.holds)) ? "warn" : "info",
    outcome: "HISTORY",
    title: distinct(history, (series) => series.timeline).join("; "),
    totals: counted(distinct(history, (series) => series.id).length, "case"),
  };
}

/** Names the first cases in which the metric regressed, each once; "" if there are none. */
function metricFindings(metric, rows) {
  const regressed = rows.filter((row) => regressedMetrics(row).includes(metric));
  const cases = groups(regressed, (row) => row.id);
  const named = cases.slice(0, MOST_CASES_NAMED);
  const more = cases.length - named.length;
  const texts = named.map(([row]) => `${row.id}: ${metricText(metric, row)}`);
  return joinPresent([...texts, more > 0 && `and ${count(more)} more`], "; ");
}

function remarks({ page, rows, history }) {
  const report = page.report ?? {};
  const remark = (tone, kind, text) =>
    element("li", {}, element(`span.toned.${tone}`, {}, `${kind} `), printable(text));
  const policy = (edit) =>
    remark(
      edit.loosens ? "warn" : "plain",
      edit.loosens ? "Loosens the thresholds" : "Changes the thresholds",
      joinPresent([edit.file, edit.case_id, edit.description], ": "),
    );
  const slower = history.filter((series) => series.shifts.some((shift) => shift.holds));
  const slowerCases = distinct(slower, (series) => series.id).length;
  const skipped = report.skipped_ops?.join(", ");
  return [
    ...(report.errors ?? []).map((text) => remark("bad", "Error", text)),
    ...METRICS.map((metric) => {
      const text = metricFindings(metric, rows);
      return text && remark("bad", `Regression in ${metric.name}`, text);
    }),
    page.outcome === "NOT GATED" &&
      remark("warn", "Not gated", "no case was compared, so this run cannot show a slowdown"),
    ...(report.policy_changes ?? []).map(policy),
    slowerCases &&
      remark("warn", "History", `${counted(slowerCases, "case")} slowed, and stayed so`),
    skipped && remark("plain", "Not timed, as their code is unchanged", skipped),
    report.patch_file && remark("plain", "Patch for the thresholds", report.patch_file),
    ...[...(report.notes ?? []), ...(page.notes ?? [])].map((text) =>
      remark("plain", "Note", text),
    ),
  ].filter(Boolean);
}

/** `onVerdict` gets the verdict whose badge is pressed, or "". */
export function showSummary(model, onVerdict) {
  const { tone, outcome, title: usualTitle, totals } = headline(model);
  const title = printable(model.page.title) || usualTitle;
  document.title = joinPresent([outcome, title], ": ");
  const verdicts = groups(model.rows, (row) => row.verdict);
  const badges = verdicts.map(([row, ...others]) =>
    element(
      `button.badge.${row.tone}`,
      {
        type: "button",
        "aria-pressed": false,
        onclick: (event) => press(event.target, row.verdict),
      },
      `${row.verdict} ${count(others.length + 1)}`,
    ),
  );
  function press(pressed, verdict) {
    const on = pressed.getAttribute("aria-pressed") === "false";
    for (const badge of badges) badge.setAttribute("aria-pressed", on && badge === pressed);
    onVerdict(on ? verdict : "");
  }
  const share = (rows) => element(`span.${rows[0].tone}`, { style: { flexGrow: rows.length } });
  const list = remarks(model);
  const parts = [
    element(
      "div.headline",
      {},
      element("h1", {}, outcome),
      element("p", { id: "title" }, title),
      element("p.muted", { id: "totals" }, totals),
    ),
    verdicts.length > 1 && element("div.proportions", {}, verdicts.map(share)),
    verdicts.length > 1 && element("div.controls", {}, badges),
    list.length > 0 && element("ul.remarks", {}, list),
  ];
  const header = document.getElementById("summary");
  header.className = tone;
  header.replaceChildren(...parts.filter(Boolean));
}
