// Everything written around the board. Users' text only ever goes in as text nodes.

const LIKELIEST = 3;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function drawing(tag, attributes, ...children) {
  const made = document.createElementNS(byId("curves").namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

/** Colour goes into icons and never into text, which stays dark enough to read. */
function icon({ shape, fill, edge = white, size = 1 }) {
  const points = theme.shapes[shape].map(([x, y]) => [x, -y].map((at) => at * Math.min(size, 1))).join(" ");
  const outline = drawing("polygon", { points, fill: fill ?? "none", stroke: edge, "stroke-width": fill ? 0.16 : 0.28 });
  return drawing("svg", { class: "icon", viewBox: "-1.45 -1.45 2.9 2.9", "aria-hidden": true }, outline);
}

function row(name, value, properties = {}) {
  const cells = [name, value].map((cell) => element("span", {}, ...[cell].flat()));
  return element("div", { className: "row", ...properties }, ...cells);
}

/** A control, and its key's hint, only where it would do something. */
function offer(id, useful) {
  byId(id).hidden = byId(`${id}-key`).hidden = !useful;
}

function buildChoice(id, names, choose) {
  offer(id, names.length > 1);
  names.forEach((name, index) => {
    const radio = element("input", { type: "radio", name: id, onchange: () => choose(index) });
    byId(id).lastElementChild.append(element("label", {}, radio, element("span", {}, name)));
  });
}

function buildLegend() {
  byId("legend").append(...scene.legend.map((style) => element("li", {}, icon(style), style.name)));
}

/** It grows to fit and does not shrink, so that the board keeps still. */
function showCaption(view) {
  const events = presentEvents(view);
  const told = events.slice(0, 6).flatMap(({ style, text }) => [element("b", {}, icon(style), text), " "]);
  if (events.length > 6) told.push(`And ${events.length - 6} more events. `);
  byId("clock").textContent = scene.clocks[view.frame];
  byId("caption").replaceChildren(...told, scene.captions[momentOf(view)]);
  byId("status").style.minHeight = `${byId("status").offsetHeight}px`;
}

/** For each belief: its likeliest nodes, those tied with the last of them, and what it gives the true one. */
function showLikeliest(view) {
  const sections = scene.layers[view.layer].heats.map((heat) => {
    const { name, colour, token, tops } = scene.heats[heat];
    const probabilities = belief(heat, view);
    const best = likeliestNodes(probabilities, LIKELIEST);
    const rows = best.map((node) => barRow(node, probabilities[node], colour));
    const least = probabilities[best.at(-1)];
    const tied = probabilities.filter((probability, node) => probability === least && !best.includes(node)).length;
    if (tied) rows.push(row(`and ${tied.toLocaleString("en")} more at`, percent(least), { className: "row tied" }));
    if (!best.length) rows.push(row("none: the game is over", "", { className: "row tied" }));
    while (rows.length <= LIKELIEST) rows.push(row("", ""));
    if (view.truth && token !== null) {
      const node = scene.tokens[token].node[momentOf(view)];
      rows.push(row(`truly on ${board.short[node]}`, percent(probabilities[node]), { className: "row truth" }));
    }
    const heading = element("h2", {}, isRoads ? "" : icon({ shape: "disc", fill: colour }), `Belief: ${name}`);
    return element("section", {}, heading, ...(isRoads ? colourScale(tops[momentOf(view)]) : []), ...rows);
  });
  byId("likeliest").replaceChildren(...sections);
}

function colourScale(top) {
  const ramp = element("div", { className: "ramp" });
  ramp.style.background = `linear-gradient(to right, ${board.map.shades})`;
  return [ramp, row("0", `${percent(top)} per km or more`, { className: "row ends" })];
}

function barRow(node, probability, colour) {
  const made = row(board.short[node], percent(probability), { className: "row likely", title: board.labels[node] });
  made.style.background = `linear-gradient(to right, ${colour}30 ${100 * probability}%, transparent 0)`;
  return made;
}

function showTip(view, node, [x, y]) {
  const [tip, moment] = [byId("tip"), momentOf(view)];
  tip.hidden = node === null;
  if (tip.hidden) return;
  const beliefs = scene.layers[view.layer].heats.flatMap((heat) => {
    const [{ name, colour }, probability] = [scene.heats[heat], belief(heat, view)[node]];
    if (!isRoads) return row([icon({ shape: "disc", fill: colour }), name], percent(probability));
    const metres = row("road that it stands for", `${Number(board.map.metres[node].toPrecision(3))} m`);
    return [row(name, percent(probability)), metres];
  });
  const tokens = shownTokens(view)
    .filter((token) => token.node[moment] === node)
    .map(({ styles, style, badge }) => row(`here: ${styles[style[moment]].name}`, badge[moment] ? `carrying ${badge[moment]}` : ""));
  const marks = shownMarks(view)
    .filter((mark) => mark.node === node && !mark.offset.some(Boolean))
    .map(({ style, badge }) => row(style.name, String(badge || "")));
  tip.replaceChildren(element("b", {}, board.labels[node]), ...beliefs, ...tokens, ...marks);
  const { clientWidth, clientHeight } = byId("stage");
  tip.style.left = `${Math.max(0, x + 16 + tip.offsetWidth > clientWidth ? x - 16 - tip.offsetWidth : x + 16)}px`;
  tip.style.top = `${Math.max(0, Math.min(y + 16, clientHeight - tip.offsetHeight))}px`;
}
