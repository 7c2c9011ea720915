// Everything written around the board. Users' text only ever goes in as text nodes.

const LIKELIEST = 3;
const placeLetter = (rank) => "ABCDE"[rank];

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
    byId(id).lastElementChild.append(element("label", {}, radio, element("span", {}, ...[name].flat())));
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
  const leg = document.querySelector("#briefings .chosen");
  if (leg) told.unshift(element("b", {}, `${leg.cells[0].textContent}: ${leg.cells[1].textContent}. `));
  byId("clock").textContent = scene.clocks[view.frame];
  byId("caption").replaceChildren(...told, scene.captions[momentOf(view)]);
  byId("status").style.minHeight = `${byId("status").offsetHeight}px`;
}

function showBeliefs(view) {
  const places = scene.layers[view.layer].heats.map((heat) => (scene.heats[heat].places ? likeliestPlaces : likeliestNodes)(heat, view));
  const others = scene.bars.map(({ title, labels, belief, truth }) => {
    const rows = labels.map((label, index) => {
      const name = view.truth && index === truth ? `${label} (the truth)` : label;
      return barRow(name, belief[momentOf(view)][index] ?? NaN, faint);
    });
    return [element("h2", {}, title), ...rows];
  });
  byId("likeliest").replaceChildren(...[...places, ...others].map((parts) => element("section", {}, ...parts)));
}

/** The likeliest nodes, those tied with the last of them, and what the belief gives the true one. */
function likeliestNodes(heat, view) {
  const { name, colour, token, likeliest, tied } = scene.heats[heat];
  const moment = momentOf(view);
  const probabilities = belief(heat, view);
  const best = likeliest[moment].filter((node) => node >= 0);
  const rows = best.map((node) => barRow(shortLabel(node), probabilities[node], colour, board.labels[node]));
  const more = `and ${tied[moment].toLocaleString("en")} more at`;
  if (tied[moment]) rows.push(row(more, percent(probabilities[best.at(-1)]), { className: "row tied" }));
  if (!best.length) rows.push(row("none: the game is over", "", { className: "row tied" }));
  while (rows.length <= LIKELIEST) rows.push(row("", ""));
  if (view.truth && token !== null) {
    const node = scene.tokens[token].node[moment];
    rows.push(row(`truly on ${shortLabel(node)}`, percent(probabilities[node]), { className: "row truth" }));
  }
  return [element("h2", {}, icon({ shape: "disc", fill: colour }), `Belief: ${name}`), ...rows];
}

/** The colour scale, and the places that `track` prints. */
function likeliestPlaces(heat, view) {
  const { name, shades, keys, places, extents } = scene.heats[heat];
  const moment = momentOf(view);
  const ramp = element("div", { className: "ramp" });
  ramp.style.background = `linear-gradient(to right, ${shades.colours})`;
  const rows = places[moment].map(({ cell, probability, street, where }, rank) => {
    const name = street || (hasStreetNames ? "an unnamed way" : board.labels[cell]);
    const names = [element("b", {}, `${placeLetter(rank)} `), name, element("small", {}, where)];
    return barRow(names, probability, faint, board.labels[cell]);
  });
  return [
    element("h2", {}, `Belief: ${name}`),
    ...(streets ? [ramp, row(...keys[moment], { className: "row ends" })] : []),
    element("h2", {}, "Likeliest places"),
    ...rows,
    element("p", { className: "extent" }, extents[moment]),
  ];
}

function barRow(name, probability, colour, title = "") {
  const made = row(name, percent(probability), { className: "row likely", title });
  made.style.background = `linear-gradient(to right, ${colour}30 ${100 * probability}%, transparent 0)`;
  return made;
}

/** What a cell of a street map stands for. */
function cellRows(node) {
  const rounded = (number) => Number(number.toPrecision(3)).toLocaleString("en");
  if (streets.square_metres[node]) return [row("open ground", `${rounded(streets.square_metres[node])} m²`)];
  return [row(streets.names[node] || "road", `${rounded(streets.metres[node])} m`)];
}

function showTip(view, node, [x, y]) {
  const tip = byId("tip");
  const moment = momentOf(view);
  tip.hidden = node === null;
  if (tip.hidden) return;
  const beliefs = scene.layers[view.layer].heats.map((heat) => {
    const { name, colour } = scene.heats[heat];
    return row(streets ? name : [icon({ shape: "disc", fill: colour }), name], percent(belief(heat, view)[node]));
  });
  const tokens = shownTokens(view)
    .filter((token) => token.node[moment] === node)
    .map(({ styles, style, badge }) => row(`here: ${styles[style[moment]].name}`, badge[moment] ? `carrying ${badge[moment]}` : ""));
  const marks = shownMarks(view)
    .filter((mark) => mark.node === node && !mark.offset.some(Boolean))
    .map(({ style, badge }) => row(style.name, String(badge || "")));
  tip.replaceChildren(element("b", {}, board.labels[node]), ...beliefs, ...(streets ? cellRows(node) : []), ...tokens, ...marks);
  const { clientWidth, clientHeight } = byId("stage");
  tip.style.left = `${Math.max(0, x + 16 + tip.offsetWidth > clientWidth ? x - 16 - tip.offsetWidth : x + 16)}px`;
  tip.style.top = `${Math.max(0, Math.min(y + 16, clientHeight - tip.offsetHeight))}px`;
}
