// Which part of the board the canvas shows. Lengths on the canvas are in CSS pixels.

const isMaze = Object.keys(board.walls).length > 0;
const extentOf = ([low, high]) => [high[0] - low[0], high[1] - low[1]];
const between = ([x, y], [farX, farY], share) => [x + share * (farX - x), y + share * (farY - y)];
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

class Camera {
  constructor(canvas) {
    this.canvas = canvas;
    this.zoom = this.framedZoom = 1;
    this.centre = between(...board.bounds, 0.5);
    this.extent = extentOf(board.bounds);
    this.measure();
  }

  /** Call this when the canvas, the zoom or the centre has changed. */
  measure() {
    this.size = [this.canvas.clientWidth, this.canvas.clientHeight];
    // A drawing that has no north lies along a phone.
    this.turned = !board.has_north && this.size[1] > this.size[0];
    const sides = this.turned ? [this.size[1], this.size[0]] : this.size;
    const across = isMaze || streets ? 0 : clamp(this.size[0] / 14, 30, 40);
    // A token with a text stands above its node, and its badge above that.
    const down = board.labels_fit && scene.tokens.some(({ text }) => text) ? 52 : across;
    const padding = this.turned ? [down, across] : [across, down];
    this.room = sides.map((side, axis) => Math.max(side - 2 * padding[axis], 1));
    this.scale = this.zoom * this.fitting(this.extent);
    this.centre = this.centre.map((at, axis) => {
      const slack = Math.max(0, this.extent[axis] / 2 - (sides[axis] / 2 - padding[axis] * Math.min(this.zoom, 2)) / this.scale);
      const middle = (board.bounds[0][axis] + board.bounds[1][axis]) / 2;
      return clamp(at, middle - slack, middle + slack);
    });
    this.points = board.points.map((point) => (point[0] === null ? [NaN, NaN] : this.place(point)));
    const { share, least, most } = board.sizing;
    const spacing = board.spacing * this.scale;
    this.radius = isMaze ? spacing / 2 : Math.max(Math.min(share * spacing, most), Math.min(spacing / 2, least));
    this.piece = isMaze ? this.radius : Math.max(streets ? 0 : this.radius, theme.SMALLEST_PIECE);
  }

  /** The scale at which something of this extent fills the canvas. */
  fitting(extent) {
    return Math.min(...this.room.map((side, axis) => side / extent[axis]));
  }

  /** Fills the canvas with these bounds. */
  show(bounds) {
    this.measure();
    this.zoom = Math.max(1, this.fitting(extentOf(bounds)) / this.fitting(this.extent));
    this.framedZoom = this.zoom;
    this.centre = between(...bounds, 0.5);
    this.measure();
  }

  /** Whether it has been zoomed in by hand, past the bounds that it was last told to show. */
  get isMagnified() {
    return this.zoom > 1.01 * this.framedZoom;
  }

  place([x, y]) {
    const [east, south] = [this.scale * (x - this.centre[0]), this.scale * (this.centre[1] - y)];
    return [this.size[0] / 2 + (this.turned ? south : east), this.size[1] / 2 + (this.turned ? east : south)];
  }

  sees([x, y], margin = 0) {
    return x > -margin && y > -margin && x < this.size[0] + margin && y < this.size[1] + margin;
  }

  pan(across, down) {
    const [east, south] = this.turned ? [down, across] : [across, down];
    this.centre = [this.centre[0] - east / this.scale, this.centre[1] + south / this.scale];
    this.measure();
  }

  /** What is under `pivot` stays there. */
  magnify(factor, pivot = this.size.map((side) => side / 2)) {
    const zoom = clamp(this.zoom * factor, 1, Math.max(64, streets ? Math.max(...this.extent) / 100 : 0));
    const shift = pivot.map((at, axis) => (at - this.size[axis] / 2) * (this.zoom / zoom - 1));
    this.zoom = zoom;
    this.pan(...shift);
  }

  /** Moves as little as brings this point of the board within a `share` of the canvas, about its middle. */
  keep(point, share) {
    const shift = this.place(point).map((at, axis) => {
      const [middle, half] = [this.size[axis] / 2, (share * this.size[axis]) / 2];
      return clamp(at, middle - half, middle + half) - at;
    });
    if (shift.some(Boolean)) this.pan(...shift);
  }

  /** The nearest node, or failing that the cell of open ground. */
  nodeAt([x, y]) {
    let nearest = null;
    let gap = (isMaze ? 1 : 1.5) * this.piece;
    this.points.forEach(([nodeX, nodeY], node) => {
      const distance = Math.max(Math.abs(nodeX - x), Math.abs(nodeY - y));
      if (distance <= gap && (!streets || streets.is_road[node])) [nearest, gap] = [node, distance];
    });
    const holds = (rectangle) => {
      const [left, top, right, bottom] = this.corners(rectangle);
      return left <= x && x <= right && top <= y && y <= bottom;
    };
    return nearest ?? streets?.ground[streets.rectangles.findIndex(holds)] ?? null;
  }

  /** A rectangle of a map, as its left, top, right and bottom on the canvas. */
  corners([west, south, east, north]) {
    return [...this.place([west, north]), ...this.place([east, south])];
  }
}
