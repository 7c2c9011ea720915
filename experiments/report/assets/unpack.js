// Reads what packing.py wrote. The page's scripts are joined, in order, into one module.
// A `view` says what is shown: a frame, a phase, a layer, and whether the truth is on.

const byId = (id) => document.getElementById(id);

function inflate(id) {
  const text = atob(byId(id).textContent);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")));
}

const scene = await inflate("scene").json();
const { board, theme } = scene;
const lastFrame = scene.clocks.length - 1;
const nodeCount = board.points.length;
const momentOf = ({ frame, phase }) => frame * scene.phases.length + phase;

const bytes = new Uint8Array(await inflate("beliefs").arrayBuffer());
const codes = new Uint16Array(bytes.length / 2);
for (let at = 0, code = 0; at < codes.length; at++) {
  code = codes[at] = (code + bytes[at] + 256 * bytes[codes.length + at] - 128) & 0xffff;
}

const PROBABILITY = Float64Array.from({ length: 2 ** 16 }, (_, code) => {
  const decade = Math.floor((code - 1) / 900);
  return (1000 - ((code - 1) % 900)) / 10 ** (decade + 3);
});
PROBABILITY[0] = 0;
PROBABILITY[2 ** 16 - 1] = NaN;

/** One probability for each node, or NaN for each if the game did not reach that phase. */
function belief(heat, view) {
  const [values, moments] = [new Float64Array(nodeCount), scene.captions.length];
  const first = heat * nodeCount * moments + momentOf(view);
  for (let node = 0; node < nodeCount; node++) values[node] = PROBABILITY[codes[first + node * moments]];
  return values;
}

function likeliestNodes(probabilities, count) {
  const best = [];
  probabilities.forEach((probability, node) => {
    if (!(probability > (probabilities[best[count - 1]] ?? 0))) return;
    best[Math.min(best.length, count - 1)] = node;
    best.sort((a, b) => probabilities[b] - probabilities[a]);
  });
  return best;
}

function percent(probability) {
  if (Number.isNaN(probability)) return "–";
  if (probability === 0) return "0%";
  if (probability < 1.001e-70) return "< 1e-68%";
  const digits = (100 * probability).toPrecision(3);
  return `${probability < 1e-5 ? Number(digits).toExponential(2) : probability > 1 ? Number(digits) : digits}%`;
}

const isShown = (token, view) =>
  view.truth || token.seen[momentOf(view)] || !scene.layers[view.layer].secrets.includes(scene.tokens.indexOf(token));
const shownTokens = (view) => scene.tokens.filter((token) => isShown(token, view));

function shownMarks(view) {
  const [shown, moment] = [[], momentOf(view)];
  for (const { style, node, first, stop, badge, offset, reach } of scene.marks) {
    for (let at = 0; at < first.length; at++) {
      if (first[at] > moment || moment >= stop[at]) continue;
      shown.push({ style, node: node[at], badge: badge[at], offset: offset[at], reach: reach[at] });
    }
  }
  return shown;
}

const hasHappened = (event, view) => momentOf(event) <= momentOf(view);
const allowedEvents = ({ truth }) => scene.events.filter((event) => truth || !event.secret);
const presentEvents = (view) =>
  allowedEvents(view).filter((event) => event.frame === view.frame && hasHappened(event, view));
