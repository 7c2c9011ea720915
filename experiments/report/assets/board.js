// Draws a frame on the canvas, as painter.py does for a GIF.

const { white, ink, faint, line } = theme.colours;
const FAINTEST = 0.002; // of a map's colour scale: anything less is left grey

function strength(probability) {
  const spread = theme.glow.contrast * nodeCount;
  return Math.log1p(spread * probability) / Math.log1p(spread);
}

const perKilometre = (probability, node) => (1000 * probability) / Math.max(board.map.metres[node], 1e-9);

/** A road's two halves. Each belongs to the node at its end. */
function halve(points) {
  const steps = points.slice(1).map(([x, y], at) => Math.hypot(x - points[at][0], y - points[at][1]));
  let [left, at] = [steps.reduce((sum, step) => sum + step) / 2, 0];
  while (at < steps.length - 1 && left > steps[at]) left -= steps[at++];
  const middle = between(points[at], points[at + 1], left / steps[at] || 0);
  return [[...points.slice(0, at + 1), middle], [middle, ...points.slice(at + 1)]];
}

const roads = board.edges.map((ends, road) => {
  const lines = board.map?.lines;
  return lines ? lines.points.slice(lines.start[road], lines.start[road + 1]) : ends.map((node) => board.points[node]);
});
const halfRoads = isRoads ? roads.flatMap(halve) : [];

class BoardView {
  constructor(camera) {
    this.camera = camera;
    this.pen = camera.canvas.getContext("2d");
  }

  /** `view.slide` is how far the tokens have come from the frame `view.from`. */
  draw(view) {
    const { pen, camera } = this;
    [camera.canvas.width, camera.canvas.height] = camera.size.map((side) => Math.round(side * devicePixelRatio));
    pen.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(pen, { fillStyle: white, lineJoin: "round", lineCap: "round" });
    pen.fillRect(0, 0, ...camera.size);
    if (board.map?.in_metres) this.drawScaleBar();
    if (isMaze) this.drawWalls();
    else this.drawGraph();
    const heats = scene.layers[view.layer].heats;
    for (const heat of heats) isRoads ? this.shadeRoads(heat, view) : this.drawHeat(heat, view);
    for (const trail of scene.trails) this.drawTrail(trail, view);
    const marks = shownMarks(view);
    for (const mark of marks) this.drawMark(mark);
    this.drawLabels([
      ...shownTokens(view).map((token) => token.node[momentOf(view)]),
      ...marks.filter(({ style, offset }) => style.notable && !offset.some(Boolean)).map(({ node }) => node),
      ...(isRoads ? [] : heats.flatMap((heat) => likeliestNodes(belief(heat, view), 1))),
    ]);
    this.drawTokens(view);
  }

  drawWalls() {
    for (const [colour, squares] of Object.entries(board.walls)) {
      this.pen.fillStyle = colour;
      for (const square of squares) this.fillSquare(this.camera.place(square));
    }
  }

  drawGraph() {
    const { points, radius } = this.camera;
    this.strokeLines(roads, line, clamp(radius / 5, 0.9, 1.4));
    if (isRoads) return;
    for (const { text, box } of placeEdgeLabels(this.pen, this.camera)) {
      this.fillDisc(box.slice(0, 2), 7, white);
      this.write(text, box, 11, faint);
    }
    for (const point of points) if (this.fillDisc(point, radius, white)) this.pen.stroke();
  }

  drawHeat(heat, view) {
    const [{ opacity, radius }, { colour }, { pen, camera }] = [theme.glow, scene.heats[heat], this];
    pen.fillStyle = colour;
    belief(heat, view).forEach((probability, node) => {
      if (!(probability > 0)) return;
      const level = strength(probability);
      pen.globalAlpha = opacity[0] + opacity[1] * level;
      if (isMaze) this.fillSquare(camera.points[node]);
      else this.fillDisc(camera.points[node], radius[0] * camera.radius + radius[1] * camera.piece * level, colour);
    });
    pen.globalAlpha = 1;
  }

  shadeRoads(heat, view) {
    const [{ shades }, top, probabilities] = [board.map, scene.heats[heat].tops[momentOf(view)], belief(heat, view)];
    const shadeOf = (node) => {
      const level = perKilometre(probabilities[node], node) / top;
      return level >= FAINTEST ? Math.min(Math.floor(level * shades.length), shades.length - 1) : -1;
    };
    const groups = shades.map(() => []);
    halfRoads.forEach((half, at) => groups[shadeOf(board.edges[at >> 1][at & 1])]?.push(half));
    const width = clamp(this.camera.scale * board.spacing * 0.6, 2, 5);
    groups.forEach((group, at) => this.strokeLines(group, shades[at], width * (0.7 + (0.7 * at) / shades.length)));
    // A likely node would be easy to miss as a few metres of road.
    probabilities.forEach((probability, node) => {
      if (probability > 0.05) this.fillDisc(this.camera.points[node], 5, shades[Math.max(shadeOf(node), 0)]);
    });
  }

  /** With the truth on, the part that is still to come is dotted. */
  drawTrail({ style, points, first }, view) {
    if (view.truth) this.strokeLines([points], style.fill, 3, [0.1, 6]);
    const past = points.filter((_, at) => first[at] <= momentOf(view));
    this.strokeLines([past], white, 6);
    this.strokeLines([past], style.fill, 3.5);
  }

  drawMark({ style, node, offset, reach, badge }) {
    const { pen, camera } = this;
    const at = camera.place(board.points[node].map((coordinate, axis) => coordinate + offset[axis]));
    if (reach) {
      pen.beginPath();
      pen.arc(...at, reach * camera.scale, 0, 2 * Math.PI);
      Object.assign(pen, { strokeStyle: ink, lineWidth: 1 }).stroke();
    }
    this.drawShape(style, at);
    this.drawBadge(badge, at, 1, { fill: ink, ink: white });
  }

  drawLabels(notable) {
    const { pen, camera } = this;
    for (const { node, text, size, box, flag } of placeLabels(pen, camera, notable)) {
      const [x, y, across, down] = box;
      if (flag) {
        pen.beginPath();
        pen.moveTo(...camera.points[node]);
        pen.lineTo(clamp(camera.points[node][0], x - across, x + across), y);
        Object.assign(pen, { strokeStyle: ink, fillStyle: white, lineWidth: 1 }).stroke();
        pen.fillRect(x - across, y - down, 2 * across, 2 * down);
        pen.strokeRect(x - across, y - down, 2 * across, 2 * down);
      }
      this.write(text, box, size, isRoads && !flag ? faint : ink, 400, scene.trails.length > 0 || !labelsInside(camera));
    }
  }

  drawTokens(view) {
    const [{ camera }, moment, before] = [this, momentOf(view), { ...view, frame: view.from }];
    for (const token of shownTokens(view)) {
      const to = this.standing(token, view);
      const from = isShown(token, before) ? this.standing(token, before) : to;
      const jumps = isMaze && Math.hypot(to[0] - from[0], to[1] - from[1]) > 4 * camera.radius;
      const [at, style] = [jumps ? to : between(from, to, view.slide), token.styles[token.style[moment]]];
      const text = token.text || (labelsInside(camera) ? board.short[token.node[moment]] : "");
      const size = fitting(text.length, camera.piece);
      this.drawShape(style, at);
      if (size >= theme.smallest_text) this.write(text, at, size, style.ink, 600);
      this.drawBadge(token.badge[moment], at, -1, token.styles[0]);
    }
  }

  /** Tokens that share a node stand side by side. One with a text leaves its node's label in view. */
  standing(token, view) {
    const [{ camera }, moment] = [this, momentOf(view)];
    const [x, y] = camera.points[token.node[moment]];
    const crowd = shownTokens(view).filter((other) => other.node[moment] === token.node[moment]);
    const across = theme.fan * (2 * crowd.indexOf(token) + 1 - crowd.length);
    return [x + across * camera.piece, y - (token.text && labelsInside(camera) ? 1.5 * camera.piece : 0)];
  }

  drawScaleBar() {
    const { camera } = this;
    const most = Math.min(140, camera.size[0] / 4) / camera.scale;
    const power = 10 ** Math.floor(Math.log10(most));
    const length = Number(([5, 2, 1].find((step) => step * power <= most) * power).toPrecision(1));
    const text = length < 1000 ? `${length} m` : `${length / 1000} km`;
    Object.assign(byId("scale"), { hidden: false, textContent: text }).style.width = `${length * camera.scale}px`;
  }

  drawShape(style, [x, y]) {
    const [{ pen }, size] = [this, this.camera.piece * style.size];
    pen.beginPath();
    for (const [across, up] of theme.shapes[style.shape]) pen.lineTo(x + size * across, y - size * up);
    pen.closePath();
    if (style.fill) Object.assign(pen, { fillStyle: style.fill }).fill();
    Object.assign(pen, { strokeStyle: style.edge, lineWidth: Math.min(style.fill ? 1.4 : 2.2, size / 4) }).stroke();
  }

  /** A token's is at its upper left and a mark's at its lower right, so that neither hides the other. */
  drawBadge(number, [x, y], side, style) {
    if (!number) return;
    const offset = Math.max(this.camera.piece, 8);
    const [text, at] = [String(number), [x + side * offset, y + side * offset]];
    this.fillDisc(at, 5 + 2.4 * text.length, style.fill);
    this.write(text, at, 10, style.ink, 600);
  }

  /** Each line is a list of points in the board's units, where [null, null] lifts the pen. */
  strokeLines(lines, colour, width, dashes = []) {
    const { pen, camera } = this;
    pen.beginPath();
    for (const points of lines) {
      let down = false;
      for (const point of points) {
        if (point[0] !== null) pen[down ? "lineTo" : "moveTo"](...camera.place(point));
        down = point[0] !== null;
      }
    }
    pen.setLineDash(dashes);
    Object.assign(pen, { strokeStyle: colour, lineWidth: width }).stroke();
    pen.setLineDash([]);
  }

  /** On whole pixels, or seams would show between neighbours. */
  fillSquare([x, y]) {
    const { radius } = this.camera;
    const [left, top, right, bottom] = [x - radius, y - radius, x + radius, y + radius].map(
      (side) => Math.round(side * devicePixelRatio + 1e-6) / devicePixelRatio,
    );
    this.pen.fillRect(left, top, right - left, bottom - top);
  }

  fillDisc(at, radius, colour) {
    if (!this.camera.sees(at, radius)) return false;
    this.pen.fillStyle = colour;
    this.pen.beginPath();
    this.pen.arc(...at, radius, 0, 2 * Math.PI);
    this.pen.fill();
    return true;
  }

  write(text, [x, y], size, colour, weight = 400, halo = false) {
    const { pen } = this;
    Object.assign(pen, { font: font(size, weight), fillStyle: colour, textAlign: "center" });
    if (halo) Object.assign(pen, { strokeStyle: white, lineWidth: 3 }).strokeText(text, x, y + 0.36 * size);
    pen.fillText(text, x, y + 0.36 * size);
  }
}
