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

function showLegend(view) {
  const styles = scene.legend.filter(({ secret }) => view.truth || !secret);
  byId("legend").replaceChildren(...styles.map((style) => element("li", {}, icon(style), style.name)));
}

/** It grows to fit and does not shrink, so that the board keeps still. */
function showCaption(view) {
  const events = presentEvents(view);
  const told = events.slice(0, 6).flatMap(({ style, text }) => [element("b", {}, icon(style), text), " "]);
  if (events.length > 6) told.push(`And ${events.length - 6} more events. `);
  const leg = document.querySelector("#briefings .chosen");
  const [time, instruction] = leg ? [...leg.cells].map((cell) => cell.textContent) : [];
  byId("clock").textContent = time ?? scene.clocks[view.frame];
  byId("caption").replaceChildren(...(leg ? [element("b", { className: "leg" }, instruction)] : [...told, scene.captions[momentOf(view)]]));
  byId("status").style.minHeight = `${byId("status").offsetHeight}px`;
}

function showBeliefs(view, horizon) {
  const places = scene.layers[view.layer].heats.map((heat) => (scene.heats[heat].places ? likeliestPlaces : likeliestNodes)(heat, view));
  const unknowns = scene.unknowns.map((unknown) => unknownSection(unknown, view, horizon));
  byId("likeliest").replaceChildren(...places.map((parts) => element("section", {}, ...parts)), ...unknowns);
}

/** The likeliest nodes, those tied with the last of them, and what the belief gives the true one. */
function likeliestNodes(heat, view) {
  const { name, colour, token, likeliest, tied } = scene.heats[heat];
  const moment = momentOf(view);
  const chance = (node) => chanceAt(heat, view, node);
  const best = likeliest[moment].filter((node) => node >= 0);
  const rows = best.map((node) => barRow(shortLabel(node), chance(node), colour, board.labels[node]));
  const more = textAt(tied, moment);
  if (more) rows.push(row(`and ${more} more at`, chance(best.at(-1)).text, { className: "row tied" }));
  if (!best.length) rows.push(row("none: the game is over", "", { className: "row tied" }));
  while (rows.length <= LIKELIEST) rows.push(row("", ""));
  if (view.truth && token !== null) {
    const node = scene.tokens[token].node[moment];
    rows.push(row(`truly on ${shortLabel(node)}`, chance(node).text, { className: "row truth" }));
  }
  return [element("h2", {}, icon({ shape: "disc", fill: colour }), `Belief: ${name}`), ...rows];
}

/** The colour scale, and the places that `track` prints. */
function likeliestPlaces(heat, view) {
  const { name, shades, keys, places, places_reach, extents } = scene.heats[heat];
  const moment = momentOf(view);
  const ramp = element("div", { className: "ramp" });
  ramp.style.background = `linear-gradient(to right, ${shades.colours})`;
  const rows = places[moment].map(({ cell, probability, text, street, where }, rank) => {
    const name = street || (hasStreetNames ? "an unnamed way" : board.labels[cell]);
    const names = [element("b", {}, `${placeLetter(rank)} `), name, element("small", {}, where)];
    return barRow(names, { value: probability, text }, theme.ESTIMATE, board.labels[cell]);
  });
  return [
    element("h2", {}, `Belief: ${name}`),
    ...(streets ? [ramp, row(...keys[moment], { className: "row ends" })] : []),
    element("h2", {}, "Likeliest places"),
    element("p", { className: "reach" }, places_reach),
    ...rows,
    element("p", { className: "extent" }, extents[moment]),
  ];
}

function barRow(name, { value, text }, colour, title = "") {
  const made = row(name, text, { className: "row likely", title });
  made.style.setProperty("--colour", colour);
  made.style.setProperty("--share", `${100 * value}%`);
  return made;
}

/** What a cell of a street map stands for. */
function cellRows(node) {
  const size = textAt(streets.sizes, node);
  return [streets.is_road[node] ? row(streets.names[node] || "road", `${size} m`) : row("open ground", `${size} m²`)];
}

function showTip(view, node, [x, y]) {
  const tip = byId("tip");
  const moment = momentOf(view);
  tip.hidden = node === null;
  if (tip.hidden) return;
  const beliefs = scene.layers[view.layer].heats.map((heat) => {
    const { name, colour } = scene.heats[heat];
    return row(streets ? name : [icon({ shape: "disc", fill: colour }), name], chanceAt(heat, view, node).text);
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
