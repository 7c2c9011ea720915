// Which part of the board the canvas shows. Lengths on the canvas are in CSS pixels.

const isMaze = Object.keys(board.walls).length > 0;
const isRoads = Boolean(board.map?.metres);
const between = ([x, y], [farX, farY], share) => [x + share * (farX - x), y + share * (farY - y)];
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

class Camera {
  constructor(canvas) {
    this.canvas = canvas;
    this.zoom = 1;
    this.centre = between(...board.bounds, 0.5);
    this.extent = [0, 1].map((axis) => board.bounds[1][axis] - board.bounds[0][axis]);
    this.measure();
  }

  /** Call this when the canvas, the zoom or the centre has changed. */
  measure() {
    this.size = [this.canvas.clientWidth, this.canvas.clientHeight];
    const padding = isMaze || isRoads ? 0 : Math.min(36, this.size[0] / 16);
    const fit = (sides) => Math.min(...sides.map((side, axis) => (side - 2 * padding) / this.extent[axis]));
    // A drawing that has no north lies along a phone.
    this.turned = !isMaze && !board.map && this.size[1] > this.size[0];
    const sides = this.turned ? [this.size[1], this.size[0]] : this.size;
    this.scale = this.zoom * Math.max(fit(sides), 1e-9);
    this.centre = this.centre.map((at, axis) => {
      const slack = Math.max(0, this.extent[axis] / 2 - (sides[axis] / 2 - padding * Math.min(this.zoom, 2)) / this.scale);
      const middle = (board.bounds[0][axis] + board.bounds[1][axis]) / 2;
      return clamp(at, middle - slack, middle + slack);
    });
    this.points = board.points.map((point) => this.place(point));
    const [{ share, least, most }, spacing] = [theme.sizing, board.spacing * this.scale];
    this.radius = isMaze ? spacing / 2 : Math.max(Math.min(share * spacing, most), Math.min(spacing / 2, least));
    this.piece = isMaze ? this.radius : Math.max(isRoads ? 0 : this.radius, theme.smallest_piece);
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
    const zoom = clamp(this.zoom * factor, 1, 64);
    const shift = pivot.map((at, axis) => (at - this.size[axis] / 2) * (this.zoom / zoom - 1));
    this.zoom = zoom;
    this.pan(...shift);
  }

  /** Moves as little as brings this node within a `share` of the canvas, about its middle. */
  keep(node, share) {
    const shift = this.points[node].map((at, axis) => {
      const [middle, half] = [this.size[axis] / 2, (share * this.size[axis]) / 2];
      return clamp(at, middle - half, middle + half) - at;
    });
    if (shift.some(Boolean)) this.pan(...shift);
  }

  nodeAt([x, y]) {
    let [nearest, gap] = [null, (isMaze ? 1 : 1.5) * this.piece];
    this.points.forEach(([nodeX, nodeY], node) => {
      const distance = Math.max(Math.abs(nodeX - x), Math.abs(nodeY - y));
      if (distance <= gap) [nearest, gap] = [node, distance];
    });
    return nearest;
  }
}
