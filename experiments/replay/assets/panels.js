// Everything written around the board. Users' text only ever goes in as text nodes.

const LIKELIEST = 3;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function coloured(tag, colour, text) {
  const made = element(tag, {}, text);
  made.style.color = colour;
  return made;
}

const row = (name, value, className = "row") =>
  element("div", { className }, element("span", {}, name), element("span", {}, value));

/** A control, and its key's hint, only where it would do something. */
function offer(id, useful) {
  byId(id).hidden = byId(`${id}-key`).hidden = !useful;
}

function buildChoice(id, names, choose) {
  offer(id, names.length > 1);
  names.forEach((name, index) => {
    const radio = element("input", { type: "radio", name: id, onchange: () => choose(index) });
    byId(id).lastElementChild.append(element("label", {}, radio, name));
  });
}

function buildLegend() {
  for (const style of scene.legend) {
    const icon = element("canvas", { width: 44, height: 44 });
    const pen = icon.getContext("2d");
    pen.scale(2, 2);
    drawShape(pen, { ...style, size: Math.min(style.size, 1) }, [11, 12], 7.5);
    byId("legend").append(element("li", {}, icon, style.name));
  }
}

function buildCurves() {
  const known = scene.curves.flatMap((curve) => curve.values).filter((value) => value !== null);
  const [low, high] = [Math.min, Math.max].map((extreme) => known.reduce((a, b) => extreme(a, b), 0));
  for (const { colour, values } of scene.curves) {
    const corners = values.flatMap((value, frame) =>
      value === null ? [] : `${(1000 * frame) / (lastFrame || 1)} ${(100 * (high - value)) / (high - low || 1)}`,
    );
    const path = document.createElementNS(byId("curves").namespaceURI, "path");
    path.setAttribute("d", corners.length ? `M${corners.join("L")}` : "");
    path.setAttribute("stroke", colour);
    byId("curves").append(path);
  }
}

function showReadings({ frame }) {
  const readings = scene.curves.map(({ name, colour, values }) =>
    coloured("span", colour, `${name}: ${values[frame] ?? "–"}`),
  );
  byId("readings").replaceChildren(...readings);
}

/** For each belief: its likeliest nodes, and what it gives the true one. */
function showLikeliest(view) {
  const sections = scene.layers[view.layer].heats.map((heat) => {
    const { name, colour, token } = scene.heats[heat];
    const probabilities = belief(heat, view);
    const best = likeliestNodes(probabilities);
    const rows = Array.from({ length: LIKELIEST }, (_, rank) =>
      rank < best.length ? barRow(board.labels[best[rank]], probabilities[best[rank]], colour) : row("", ""),
    );
    if (view.truth && token !== null) {
      const node = scene.tokens[token].node[view.frame];
      rows.push(row(`truly on ${board.labels[node]}`, percent(probabilities[node]), "row truth"));
    }
    return element("section", {}, coloured("h2", colour, `Belief: ${name}`), ...rows);
  });
  byId("likeliest").replaceChildren(...sections);
}

function likeliestNodes(probabilities) {
  const best = [];
  probabilities.forEach((probability, node) => {
    if (!(probability > (probabilities[best[LIKELIEST - 1]] ?? 0))) return;
    best[Math.min(best.length, LIKELIEST - 1)] = node;
    best.sort((a, b) => probabilities[b] - probabilities[a]);
  });
  return best;
}

function barRow(label, probability, colour) {
  const made = row(label, percent(probability));
  made.style.background = `linear-gradient(to right, ${colour}30 ${100 * probability}%, transparent 0)`;
  return made;
}

function showTip(view, node, [x, y]) {
  const tip = byId("tip");
  tip.hidden = node === null;
  if (tip.hidden) return;
  const beliefs = scene.layers[view.layer].heats.map((heat) =>
    row(coloured("span", scene.heats[heat].colour, scene.heats[heat].name), percent(belief(heat, view)[node])),
  );
  const tokens = shownTokens(view)
    .filter((token) => token.node[view.frame] === node)
    .map((token) => [token.styles[token.style[view.frame]], token.badge[view.frame]]);
  const marks = shownMarks(view)
    .filter(({ ends }) => ends.every((end) => end === node))
    .map(({ style, badge }) => [style, badge]);
  const things = tokens.map(([style, load]) => row(`here: ${style.name}`, load ? `carrying ${load}` : ""));
  things.push(...marks.map(([style, count]) => row(style.name, count || "")));
  tip.replaceChildren(element("b", {}, board.labels[node]), ...beliefs, ...things);
  const { clientWidth, clientHeight } = byId("stage");
  tip.style.left = `${Math.max(0, x + 16 + tip.offsetWidth > clientWidth ? x - 16 - tip.offsetWidth : x + 16)}px`;
  tip.style.top = `${Math.max(0, Math.min(y + 16, clientHeight - tip.offsetHeight))}px`;
}
