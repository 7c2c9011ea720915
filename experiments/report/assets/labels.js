// Where labels go: clear of one another, and nearer their own node than any other.

const LABEL_SIZE = streets ? 11 : 12;
const CELL = 40;
const AREA_FOR_A_LABEL = streets ? 3000 : 1500; // with less of the canvas for each node, only the notable ones are labelled
const AREA_FOR_A_STREET = 12000; // the longest in view are named
const hasStreetNames = Boolean(streets?.names.some(Boolean));
const SIDES = [[0, 1], [0, -1], [1, 0], [-1, 0]];
const longestLabel = [...written.values()].reduce((longest, label) => Math.max(longest, label.length), 1);

const font = (size, weight = 400) => `${weight} ${size}px system-ui, sans-serif`;
/** The size of a text that fits in a disc. */
const fitting = (letters, radius) => radius * Math.min(1.15, 2.75 / letters);
const labelsInside = (camera) => board.labels_fit && fitting(longestLabel, camera.radius) >= theme.SMALLEST_TEXT;

/** Boxes, as [x, y, half the width, half the height], filed by the cells that they touch. */
class Boxes {
  cells = new Map();

  *keys([x, y, across, down]) {
    for (let column = Math.floor((x - across) / CELL); column * CELL <= x + across; column++) {
      for (let row = Math.floor((y - down) / CELL); row * CELL <= y + down; row++) yield column * 4096 + row;
    }
  }

  add(box) {
    for (const key of this.keys(box)) this.cells.get(key)?.push(box) ?? this.cells.set(key, [box]);
  }

  meets(box, counts = () => true) {
    const overlaps = (other) => [0, 1].every((axis) => Math.abs(other[axis] - box[axis]) < other[axis + 2] + box[axis + 2]);
    return [...this.keys(box)].some((key) => this.cells.get(key)?.some((other) => overlaps(other) && counts(other)));
  }
}

/** From the middle cell of what is in view of each street to its name, the longest first. */
function streetsInView(camera, named) {
  const cellsOf = new Map();
  streets.names.forEach((name, cell) => {
    if (name && !named.has(name) && camera.sees(camera.points[cell], -20)) cellsOf.get(name)?.push(cell) ?? cellsOf.set(name, [cell]);
  });
  const longest = [...cellsOf].sort((one, other) => other[1].length - one[1].length);
  const most = (camera.size[0] * camera.size[1]) / AREA_FOR_A_STREET;
  return new Map(longest.slice(0, most).map(([name, cells]) => [cells[cells.length >> 1], name]));
}

/** Notable nodes come first. Streets that are `named` already are left out.
 * A notable node that has no room gets a `flag`: a box over the board that points to it. */
function placeLabels(pen, camera, notable, taken, named) {
  const { points, piece, size: canvas } = camera;
  const inside = labelsInside(camera);
  const size = inside ? fitting(longestLabel, camera.radius) : LABEL_SIZE;
  const texts = hasStreetNames ? streetsInView(camera, named) : written;
  const inView = [...texts.keys()].filter((node) => camera.sees(points[node]));
  const crowded = !inside && inView.length * AREA_FOR_A_LABEL > canvas[0] * canvas[1];
  const nodes = new Boxes();
  const placed = [];
  notable = new Set(notable.filter((node) => written.has(node) && camera.sees(points[node])));
  for (const node of inside ? [] : inView) nodes.add([...points[node], 0, 0, node]);
  for (const node of inside ? [] : notable) taken.add([...points[node], piece, piece]);
  const { offsetLeft, offsetTop, offsetWidth, offsetHeight } = byId("scale");
  taken.add([offsetLeft + offsetWidth / 2, offsetTop + offsetHeight / 2, offsetWidth / 2, offsetHeight / 2]);
  pen.font = font(size);

  const strays = ([x, y, across, down], own, clearance) =>
    nodes.meets([x, y, across + clearance, down + clearance], ([nodeX, nodeY, , , node]) => {
      const gaps = [Math.abs(nodeX - x) - across, Math.abs(nodeY - y) - down].map((gap) => Math.max(gap, 0));
      return node !== own && Math.hypot(...gaps) < clearance;
    });

  for (const node of new Set([...notable, ...(crowded ? [] : inView)])) {
    const text = texts.get(node);
    const half = [pen.measureText(text).width / 2 + (inside ? 0 : 3), size / 2 + (inside ? -1 : 1)];
    const [x, y] = points[node];
    const around = (gap) =>
      SIDES.map(([across, down]) => {
        // Above or below its node, a label may shift sideways to stay on the canvas.
        const middle = across ? x + across * (half[0] + gap) : clamp(x, half[0], canvas[0] - half[0]);
        return [middle, y + down * (half[1] + gap), ...half];
      }).filter((box) => [0, 1].every((axis) => box[axis] >= half[axis] && box[axis] <= canvas[axis] - half[axis]));
    const gap = notable.has(node) ? piece + 3 : streets ? 4 : camera.radius + 3;
    const gaps = notable.has(node) ? [gap + piece, gap] : [gap]; // clear of its marks too, if there is room
    const beside = (gap) => around(gap).filter((box) => !strays(box, node, 1.3 * gap));
    const choices = inside ? [[x, y, ...half]] : gaps.flatMap(beside);
    const plain = choices.find((box) => !taken.meets(box));
    const box = plain ?? (!inside && notable.has(node) && around(gap + 9).find((box) => !taken.meets(box)));
    if (!box) continue;
    taken.add(box);
    placed.push({ node, text, size, box, flag: !plain });
  }
  return placed;
}

/** The roads' weights, where they meet neither a node nor each other. */
function placeEdgeLabels(pen, camera) {
  if (!board.edge_labels.length || !labelsInside(camera)) return [];
  const taken = new Boxes();
  for (const point of camera.points) if (camera.sees(point)) taken.add([...point, camera.radius, camera.radius]);
  pen.font = font(11);
  return board.edge_labels.flatMap((text, edge) => {
    const ends = boardLine(edge).map((point) => camera.place(point));
    const half = [pen.measureText(text).width / 2 + 1, 6];
    const boxes = [0.5, 0.38, 0.62].map((share) => [...between(...ends, share), ...half]);
    const box = boxes.find((box) => camera.sees(box) && !taken.meets(box));
    if (box) taken.add(box);
    return box ? [{ text, box }] : [];
  });
}
