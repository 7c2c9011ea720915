// Draws a frame on the canvas, as painter.py does for a GIF. Lengths are in CSS pixels.

const { white, ink, faint, line } = theme.colours;
const isMaze = Object.keys(board.walls).length > 0;
const LARGEST_NODE = 20;

function strength(probability) {
  const spread = theme.glow.contrast * nodeCount;
  return Math.log1p(spread * probability) / Math.log1p(spread);
}

function drawShape(pen, style, [x, y], radius) {
  const size = radius * style.size;
  pen.beginPath();
  for (const [across, up] of theme.shapes[style.shape]) pen.lineTo(x + size * across, y - size * up);
  pen.closePath();
  if (style.fill) {
    pen.fillStyle = style.fill;
    pen.fill();
  }
  Object.assign(pen, { strokeStyle: style.edge, lineWidth: style.fill ? 1.4 : 2.2, lineJoin: "round" });
  pen.stroke();
}

const between = ([x, y], [farX, farY], share) => [x + share * (farX - x), y + share * (farY - y)];

class BoardView {
  constructor(canvas) {
    this.canvas = canvas;
    this.pen = canvas.getContext("2d");
    this.zoom = 1;
    this.centre = between(...board.bounds, 0.5);
    this.longestLabel = board.written.reduce((longest, label) => Math.max(longest, label.length), 1);
    this.measure();
  }

  /** Call this when the canvas, the zoom or the centre has changed. */
  measure() {
    const [low, high] = board.bounds;
    this.size = [this.canvas.clientWidth, this.canvas.clientHeight];
    [this.canvas.width, this.canvas.height] = this.size.map((side) => Math.round(side * devicePixelRatio));
    this.scale = this.zoom * Math.min(...this.size.map((side, axis) => side / (high[axis] - low[axis])));
    this.centre = this.centre.map((at, axis) => {
      const reach = Math.min(this.size[axis] / this.scale, high[axis] - low[axis]) / 2 || 0;
      return Math.min(Math.max(at, low[axis] + reach), high[axis] - reach);
    });
    this.points = board.points.map((point) => this.place(point));
    this.radius = Math.min(board.radius * this.scale, isMaze ? Infinity : LARGEST_NODE);
    this.piece = isMaze ? this.radius : Math.max(this.radius, theme.smallest_piece);
    this.labelled = !isMaze && this.radius >= theme.smallest_labelled;
  }

  place([x, y]) {
    return [this.size[0] / 2 + this.scale * (x - this.centre[0]), this.size[1] / 2 - this.scale * (y - this.centre[1])];
  }

  pan(across, down) {
    this.centre = [this.centre[0] - across / this.scale, this.centre[1] + down / this.scale];
    this.measure();
  }

  /** What is under `pivot` stays there. */
  magnify(factor, pivot = this.size.map((side) => side / 2)) {
    const zoom = Math.min(Math.max(this.zoom * factor, 1), 64);
    const shift = pivot.map((at, axis) => (at - this.size[axis] / 2) * (this.zoom / zoom - 1));
    this.zoom = zoom;
    this.pan(...shift);
  }

  nodeAt([x, y]) {
    let [nearest, gap] = [null, (isMaze ? 1 : 1.5) * this.piece];
    this.points.forEach(([nodeX, nodeY], node) => {
      const distance = Math.max(Math.abs(nodeX - x), Math.abs(nodeY - y));
      if (distance <= gap) [nearest, gap] = [node, distance];
    });
    return nearest;
  }

  /** `view.slide` is how far the tokens have come from the frame `view.from`. */
  draw(view) {
    this.pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    this.pen.fillStyle = white;
    this.pen.fillRect(0, 0, ...this.size);
    if (isMaze) this.drawWalls();
    else this.drawGraph();
    for (const heat of scene.layers[view.layer].heats) this.drawHeat(scene.heats[heat].colour, belief(heat, view));
    for (const { style, ends, badge } of shownMarks(view)) {
      const at = between(this.points[ends[0]], this.points[ends[1]], 0.5);
      drawShape(this.pen, style, at, this.piece);
      this.drawBadge(badge, at, 1, ink);
    }
    if (this.labelled) this.drawLabels();
    this.drawTokens(view);
  }

  drawWalls() {
    for (const [colour, squares] of Object.entries(board.walls)) {
      this.pen.fillStyle = colour;
      for (const square of squares) this.fillSquare(this.place(square));
    }
  }

  drawGraph() {
    const { pen, points, radius } = this;
    Object.assign(pen, { strokeStyle: line, lineWidth: Math.min(1.4, Math.max(0.9, radius / 5)) });
    pen.beginPath();
    for (const [near, far] of board.edges) {
      pen.moveTo(...points[near]);
      pen.lineTo(...points[far]);
    }
    pen.stroke();
    for (const [edge, label] of this.labelled ? board.edge_labels.entries() : []) {
      const middle = between(...board.edges[edge].map((node) => points[node]), 0.5);
      this.fillDisc(middle, 7, white);
      this.write(label, middle, 11, faint);
    }
    for (const point of points) if (this.fillDisc(point, radius, white)) pen.stroke();
  }

  drawHeat(colour, probabilities) {
    const { opacity, radius } = theme.glow;
    this.pen.fillStyle = colour;
    probabilities.forEach((probability, node) => {
      if (!(probability > 0)) return;
      const level = strength(probability);
      this.pen.globalAlpha = opacity[0] + opacity[1] * level;
      if (isMaze) this.fillSquare(this.points[node]);
      else this.fillDisc(this.points[node], radius[0] * this.radius + radius[1] * this.piece * level, colour);
    });
    this.pen.globalAlpha = 1;
  }

  drawLabels() {
    const size = board.labels_fit ? this.fitting(this.longestLabel) : 13;
    const drop = board.labels_fit ? 0 : theme.label_drop * this.radius + 7;
    this.points.forEach(([x, y], node) => this.write(board.written[node], [x, y + drop], size, ink));
  }

  drawTokens(view) {
    const shown = shownTokens(view);
    for (const token of shown) {
      const [from, to] = [view.from, view.frame].map((frame) => this.standing(token, shown, frame));
      const jumps = isMaze && Math.hypot(to[0] - from[0], to[1] - from[1]) > 4 * this.radius;
      const at = jumps ? to : between(from, to, view.slide);
      const style = token.styles[token.style[view.frame]];
      const text = token.text || (this.labelled && board.labels_fit ? board.written[token.node[view.frame]] : "");
      drawShape(this.pen, style, at, this.piece);
      this.write(text, at, this.fitting(text.length), style.fill === white ? style.edge : white, 600);
      this.drawBadge(token.badge[view.frame], at, -1, token.styles[0].fill);
    }
  }

  /** Tokens that share a node stand around it. */
  standing(token, shown, frame) {
    const [x, y] = this.points[token.node[frame]];
    const crowd = shown.filter((other) => other.node[frame] === token.node[frame]);
    const angle = (2 * Math.PI * crowd.indexOf(token)) / crowd.length;
    const reach = crowd.length > 1 ? theme.fan * this.piece : 0;
    return [x - reach * Math.cos(angle), y + reach * Math.sin(angle)];
  }

  drawBadge(number, [x, y], side, colour) {
    if (!number) return;
    const [text, at] = [String(number), [x + side * this.piece, y - this.piece]];
    this.fillDisc(at, 5 + 2.4 * text.length, colour);
    this.write(text, at, 10, white, 600);
  }

  fitting(letters) {
    return this.piece * Math.min(1, 2.5 / letters);
  }

  inView([x, y]) {
    return x > -100 && y > -100 && x < this.size[0] + 100 && y < this.size[1] + 100;
  }

  /** On whole pixels, or seams would show between neighbours. */
  fillSquare([x, y]) {
    const [left, top, right, bottom] = [x - this.radius, y - this.radius, x + this.radius, y + this.radius].map(
      (side) => Math.round(side * devicePixelRatio + 1e-6) / devicePixelRatio,
    );
    this.pen.fillRect(left, top, right - left, bottom - top);
  }

  fillDisc(at, radius, colour) {
    if (!this.inView(at)) return false;
    this.pen.fillStyle = colour;
    this.pen.beginPath();
    this.pen.arc(...at, radius, 0, 2 * Math.PI);
    this.pen.fill();
    return true;
  }

  write(text, at, size, colour, weight = 400) {
    if (!this.inView(at)) return;
    Object.assign(this.pen, { font: `${weight} ${size}px system-ui, sans-serif`, fillStyle: colour, textAlign: "center" });
    this.pen.fillText(text, at[0], at[1] + 0.36 * size);
  }
}
