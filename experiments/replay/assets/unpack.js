// Reads what packing.py wrote. The page's scripts are joined, in order, into one module.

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

const codes = new Uint16Array(await inflate("beliefs").arrayBuffer());
for (let at = 1; at < codes.length; at++) codes[at] += codes[at - 1];

const PROBABILITY = Float64Array.from({ length: 2 ** 16 }, (_, code) => {
  const decade = Math.floor((code - 1) / 900);
  return (1000 - ((code - 1) % 900)) / 10 ** (decade + 3);
});
PROBABILITY[0] = 0;
PROBABILITY[2 ** 16 - 1] = NaN;

/** One probability for each node, or NaN for each if the game did not reach that phase. */
function belief(heat, { frame, phase }) {
  const first = ((heat * (lastFrame + 1) + frame) * scene.phases.length + phase) * nodeCount;
  const values = new Float64Array(nodeCount);
  for (let node = 0; node < nodeCount; node++) values[node] = PROBABILITY[codes[first + node]];
  return values;
}

function percent(probability) {
  if (Number.isNaN(probability)) return "–";
  if (probability === 0) return "0%";
  if (probability < 1.001e-70) return "< 1e-68%";
  return `${probability < 1e-5 ? (100 * probability).toExponential(2) : (100 * probability).toPrecision(3)}%`;
}

function shownTokens({ frame, layer, truth }) {
  const secrets = truth ? [] : scene.layers[layer].secrets;
  return scene.tokens.filter((token, index) => token.seen[frame] || !secrets.includes(index));
}

function shownMarks({ frame }) {
  const shown = [];
  for (const { style, first, stop, ends, badge } of scene.marks) {
    for (let at = 0; at < first.length; at++) {
      if (first[at] <= frame && frame < stop[at]) shown.push({ style, ends: ends[at], badge: badge[at] });
    }
  }
  return shown;
}
