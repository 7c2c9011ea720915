// The side panel's beliefs about behaviours and parameters: a mean and its interval over time, and bars.

const CHART = [1000, 100];
const MOST_CHARTED = 300; // frames: a panel has no more pixels

/** `horizon` is the frame at the right end of the timeline, which the chart shares. */
function unknownSection(unknown, view, horizon) {
  const { title, labels, belief, estimate, true_label } = unknown;
  const truth = view.truth ? true_label : "";
  const bars = labels.map((label, index) => {
    const chance = chances[belief[momentOf(view)][index]];
    return barRow(truth && label === truth ? `${label} (the truth)` : label, chance, theme.ESTIMATE);
  });
  if (truth && !labels.includes(truth)) bars.push(row("the truth", truth, { className: "row truth" }));
  const summary = estimate ? [estimateRow(unknown, view), estimateChart(unknown, view, horizon)] : [];
  return element("section", { className: "unknown" }, element("h2", {}, title), ...summary, ...bars);
}

function estimateRow({ readings }, view) {
  const [mean, low, high] = readings.which[momentOf(view)].map((which) => readings.texts[which]);
  return row(`mean ${mean}`, `95% in ${low} to ${high}`, { className: "row estimate" });
}

function estimateChart({ estimate, scales, true_value }, view, horizon) {
  const { ends: [bottom, top], texts } = scales[Number(view.truth)];
  const known = view.truth ? lastFrame : view.frame;
  const stride = Math.ceil((known + 1) / MOST_CHARTED);
  const frames = Array.from({ length: Math.ceil(known / stride) + 1 }, (_, step) => Math.min(step * stride, known));
  const across = (frame) => (CHART[0] * frame) / (horizon || 1);
  const down = (value) => CHART[1] * (top > bottom ? (top - value) / (top - bottom) : 0.5);
  const corners = (column) => frames.map((frame) => `${across(frame)} ${down(estimate[momentOf({ ...view, frame })][column])}`);
  const paths = {
    interval: `M${[...corners(1), ...corners(2).reverse()].join("L")}Z`,
    mean: `M${corners(0).join("L")}`,
    now: `M${across(view.frame)} 0V${CHART[1]}`,
    ...(view.truth && true_value !== null && { truth: `M0 ${down(true_value)}H${CHART[0]}` }),
  };
  const look = { viewBox: `0 0 ${CHART.join(" ")}`, preserveAspectRatio: "none", role: "img", "aria-label": "Mean and interval over time" };
  const chart = drawing("svg", look, ...Object.entries(paths).map(([name, d]) => drawing("path", { class: name, d })));
  const axis = element("div", {}, ...[texts[1], texts[0]].map((text) => element("span", {}, text)));
  return element("div", { className: "chart" }, axis, chart);
}
