// Reads what packing.py wrote. The page's scripts are joined, in order, into one module.
// A `view` says what is shown: a frame, a phase, a layer, whether the truth is on, and any route that is alone.

const byId = (id) => document.getElementById(id);

function inflate(id) {
  const text = atob(byId(id).textContent);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")));
}

const scene = await inflate("scene").json();
const { board, theme } = scene;
const { streets } = board;
const written = new Map(board.written);
const shortLabel = (node) => written.get(node) ?? board.labels[node];
const lastFrame = scene.clocks.length - 1;
const nodeCount = board.points.length;
const momentOf = ({ frame, phase }) => frame * scene.phases.length + phase;

const bytes = new Uint8Array(await inflate("beliefs").arrayBuffer());
const codes = new Uint16Array(bytes.length / 2);
for (let at = 0, code = 0; at < codes.length; at++) {
  code = codes[at] = (code + bytes[at] + 256 * bytes[codes.length + at] - 128) & 0xffff;
}

/** By its code, each probability's value and its text. */
const chances = [];
for (const [code, value, text] of scene.chances) chances[code] = { value: value ?? NaN, text };
const textAt = ({ texts, which }, index) => texts[which[index]];

function chanceAt(heat, view, node) {
  const moments = scene.captions.length;
  return chances[codes[(heat * nodeCount + node) * moments + momentOf(view)]];
}

/** One probability for each node, or NaN for each if the game did not reach that phase. */
function belief(heat, view) {
  const values = new Float64Array(nodeCount);
  for (let node = 0; node < nodeCount; node++) values[node] = chanceAt(heat, view, node).value;
  return values;
}

function likeliestNode(heat, view) {
  const { places, likeliest } = scene.heats[heat];
  const node = places ? places[momentOf(view)][0]?.cell : likeliest[momentOf(view)][0];
  return node >= 0 ? [node] : [];
}

function isShown(token, view) {
  const index = scene.tokens.indexOf(token);
  if (view.route !== null) return index === scene.trails[view.route].token;
  return view.truth || token.seen[momentOf(view)] || !scene.layers[view.layer].secrets.includes(index);
}
const shownTokens = (view) => scene.tokens.filter((token) => token.node[momentOf(view)] >= 0 && isShown(token, view));

function shownMarks(view) {
  const [shown, moment] = [[], momentOf(view)];
  for (const { style, node, first, stop, badge, offset, reach, text } of scene.marks) {
    if (style.secret && !view.truth) continue;
    for (let at = 0; at < first.length; at++) {
      if (first[at] > moment || moment >= stop[at]) continue;
      shown.push({ style, node: node[at], badge: badge[at], offset: offset[at], reach: reach[at], text: text[at] });
    }
  }
  return shown;
}

const hasHappened = (event, view) => momentOf(event) <= momentOf(view);
const toldEvents = ({ truth }) => scene.events.filter((event) => truth || !event.secret);
/** Those that the timeline marks, and that the keys jump to. */
const layerEvents = (view) =>
  toldEvents(view).filter(({ heat }) => heat === null || scene.layers[view.layer].heats.includes(heat));
const presentEvents = (view) =>
  toldEvents(view).filter((event) => event.frame === view.frame && hasHappened(event, view));
