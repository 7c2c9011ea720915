// Draws a frame on the canvas. The scene says where everything lies, and which colour each density takes.

const { WHITE: white, INK: ink, FAINT: faint, LINE: line, WATER: water } = theme;
const ROUTE_WIDTH = 3;
const AROUND = [[0, -1], [0, 1], [1, 0], [-1, 0], [0.7, -0.7], [-0.7, -0.7], [0.7, 0.7], [-0.7, 0.7]];
const boardLine = (index) => board.lines.points.slice(board.lines.start[index], board.lines.start[index + 1]);
const boardLines = board.lines.start.slice(1).map((_, index) => boardLine(index));

/** For each node, the last of the belief's shades whose level it reaches, or −1. */
function shadesOf(heat, view) {
  const levels = scene.heats[heat].levels[streets ? momentOf(view) : 0].slice(0, -1);
  return belief(heat, view).map((probability, node) => {
    const density = probability * (streets ? streets.density[node] : 1);
    return density >= levels[0] ? levels.findLastIndex((level) => density >= level) : -1;
  });
}

/** The trails that are nobody's route, each as far as it has been `walked`. */
const walkedTrails = (view) =>
  scene.trails
    .filter(({ token }) => token === null)
    .map(({ style, points, first }) => ({ style, walked: points.map((point, at) => (first[at] <= momentOf(view) ? point : [null, null])) }));

/** Sparse strokes, which tell water from land and leave the belief on it to be read. */
function ripples(pen) {
  const tile = element("canvas", { width: 22, height: 18 }).getContext("2d");
  tile.fillStyle = theme.SHORE.colour;
  for (const corner of [[0, 0], [11, 9]]) tile.fillRect(...corner, 4, 1);
  return pen.createPattern(tile.canvas, "repeat");
}

class BoardView {
  constructor(camera) {
    this.camera = camera;
    this.pen = camera.canvas.getContext("2d");
  }

  /** `view.slide` is how far the tokens have come from the frame `view.from`. */
  draw(view) {
    const { pen, camera } = this;
    const moment = momentOf(view);
    [camera.canvas.width, camera.canvas.height] = camera.size.map((side) => Math.round(side * devicePixelRatio));
    byId("stage").style.setProperty("--drawn", camera.size[0] / camera.size[1]);
    pen.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(pen, { fillStyle: white, lineJoin: "round", lineCap: "round" });
    pen.fillRect(0, 0, ...camera.size);
    if (board.in_metres) this.drawScaleBar();
    const heats = scene.layers[view.layer].heats;
    const routes = scene.trails.filter(({ token }, index) => token !== null && (view.route ?? index) === index);
    if (streets) this.drawStreets(heats[0], view);
    else if (isMaze) this.drawWalls();
    else this.drawGraph(routes, view);
    for (const heat of streets ? [] : heats) this.drawGlow(heat, view);
    for (const { style, rings, first, stop } of scene.areas) {
      if (first <= moment && moment < stop) this.fillRings(rings, style.fill, style.edge);
    }
    for (const route of streets ? routes : []) this.drawRoute(route, view);
    const marks = shownMarks(view);
    const taken = new Boxes();
    for (const mark of marks) this.drawMark(mark);
    this.writeMarks(marks, taken);
    for (const token of streets ? shownTokens(view) : []) taken.add([...this.standing(token, view), 10, 10]);
    const named = view.route === null ? new Set() : this.drawBriefing(routes[0], view, taken);
    const notable = [
      ...shownTokens(view).map((token) => token.node[moment]),
      ...marks.filter(({ style, offset }) => style.notable && !offset.some(Boolean)).map(({ node }) => node),
      ...heats.flatMap((heat) => likeliestNode(heat, view)),
    ];
    if (scene.heats[0]?.places && view.route === null) this.drawPlaces(heats[0], view, taken);
    for (const { points } of streets ? routes : []) for (const point of points) taken.add([...camera.place(point), 4, 4]);
    this.drawLabels(streets ? [] : notable, taken, named);
    this.drawTokens(view);
  }

  drawWalls() {
    for (const [colour, squares] of Object.entries(board.walls)) {
      for (const square of squares) this.fillSquare(this.camera.place(square), colour);
    }
  }

  drawGraph(routes, view) {
    const { points, radius } = this.camera;
    const width = clamp(radius / 5, 0.9, 1.4);
    this.drawBands(7, view);
    this.strokeLines(boardLines, line, width);
    // Routes pass beneath the weights and the nodes, whose labels must show.
    for (const route of routes) this.drawRoute(route, view);
    for (const { text, box } of placeEdgeLabels(this.pen, this.camera)) {
      this.fillDisc(box.slice(0, 2), 7, white);
      this.write(text, box, 11, faint);
    }
    Object.assign(this.pen, { strokeStyle: line, lineWidth: width });
    for (const point of points) if (this.fillDisc(point, radius, white)) this.pen.stroke();
  }

  drawGlow(heat, view) {
    const { points, radius, piece } = this.camera;
    const { colours, sizes } = scene.heats[heat].shades;
    shadesOf(heat, view).forEach((shade, node) => {
      if (shade < 0) return;
      if (isMaze) this.fillSquare(points[node], colours[shade]);
      else this.fillDisc(points[node], radius + piece * sizes[shade], colours[shade]);
    });
  }

  /** From the bottom: water, the tracks walked so far, open ground, roads and outlines. It pales under a lone route. */
  drawStreets(heat, view) {
    const { pen, camera } = this;
    const { colours, sizes } = scene.heats[heat].shades;
    const shade = shadesOf(heat, view);
    const strength = view.route === null ? 1 : 0.3;
    const width = clamp(camera.scale * board.spacing, 0.8, 4);
    this.fillRings(streets.lakes, water, water);
    this.drawBands(1.4 * width + 7, view);
    pen.globalAlpha = strength;
    streets.ground.forEach((cell, index) => {
      if (shade[cell] >= 0) this.fillBox(camera.corners(streets.rectangles[index]), colours[shade[cell]]);
    });
    pen.globalAlpha = 1;
    if (streets.ground.length) this.fillRings(streets.lakes, ripples(pen), "#0000");
    const inView = [];
    const groups = colours.map(() => []);
    streets.owner.forEach((cell, index) => {
      if (!camera.sees(camera.points[cell], 100 * camera.scale)) return;
      inView.push(boardLines[index]);
      groups[shade[cell]]?.push(boardLines[index]);
    });
    this.strokeLines(inView, line, 0.5 * width);
    for (const [stroke, points] of streets.outlines) this.outline(points, stroke);
    pen.globalAlpha = strength;
    groups.forEach((group, step) => this.strokeLines(group, colours[step], width * sizes[step]));
    // A likely cell would be easy to miss as a few metres of road.
    belief(heat, view).forEach((probability, cell) => {
      if (probability > 0.05 && streets.is_road[cell]) this.fillDisc(camera.points[cell], 5, colours[shade[cell]]);
    });
    pen.globalAlpha = 1;
    if (!streets.ground.length) return;
    this.strokeLines(inView, theme.OVER_GROUND, view.route === null ? 0.6 : 1);
    for (const { walked } of walkedTrails(view)) this.outline(walked, theme.OVER_BAND);
  }

  outline(points, { colour, width, dashes }) {
    this.strokeLines([points], theme.HALO, width + 1.4, dashes);
    this.strokeLines([points], colour, width, dashes);
  }

  drawBands(width, view) {
    for (const { style, walked } of walkedTrails(view)) this.strokeLines([walked], style.fill, width);
  }

  /** The likeliest places, by their letters in the side panel. A letter moves off until it has room. */
  drawPlaces(heat, view, taken) {
    const { camera } = this;
    scene.heats[heat].places[momentOf(view)].forEach(({ cell }, rank) => {
      const at = camera.points[cell];
      if (!camera.sees(at)) return;
      const boxes = [12, 24, 36, 48].flatMap((gap) => AROUND.map(([across, down]) => [at[0] + gap * across, at[1] + gap * down, 6, 7]));
      const box = boxes.find((each) => camera.sees(each, -7) && !taken.meets(each)) ?? boxes[0];
      taken.add(box);
      this.point(at, box);
      this.write(placeLetter(rank), box, 13, ink, 700, true);
    });
  }

  /** A hair from a dot on a place to its label. */
  point(at, label) {
    const { pen } = this;
    pen.beginPath();
    pen.moveTo(...at);
    pen.lineTo(...between(label, at, 7 / Math.hypot(at[0] - label[0], at[1] - label[1])));
    Object.assign(pen, { strokeStyle: ink, lineWidth: 1 }).stroke();
    this.fillDisc(at, 3, white);
    this.fillDisc(at, 2, ink);
  }

  /** A briefed route is dotted where it is still to be walked, unless it is alone; and faint but for a chosen leg. */
  drawRoute({ style, points, first, rights, stops, arrows, close_arrows }, view) {
    const { camera } = this;
    const alone = view.route !== null;
    const width = alone ? 1.5 * ROUTE_WIDTH : ROUTE_WIDTH;
    const aside = (width * (alone ? 0.8 : style.size)) / camera.scale;
    const reached = alone ? Infinity : momentOf(view);
    const way = points.map(([x, y], at) => [x + aside * rights[at][0], y + aside * rights[at][1]]);
    const leg = stops[view.stop];
    const past = leg ? way.slice(leg.corner, leg.end + 1) : way.filter((_, at) => first[at] <= reached);
    if (leg) {
      this.strokeLines([way], `${style.fill}55`, width / 2);
    } else if (stops.length) {
      this.strokeLines([way], white, width + 2.5, [0.1, 5]);
      this.strokeLines([way], style.fill, width + 0.5, [0.1, 5]);
    }
    this.strokeLines([past], white, width + 2);
    this.strokeLines([past], style.fill, width);
    for (const [x, y, heading, moment] of leg?.arrows ?? (alone ? close_arrows : arrows)) {
      if (moment > reached) continue;
      const tip = camera.place([x + aside * Math.sin(heading), y - aside * Math.cos(heading)]);
      const turn = camera.turned ? -Math.PI / 2 - heading : heading; // turning the board mirrors it
      this.drawShape({ shape: "arrow", fill: style.fill, edge: white, size: (2.2 * width) / camera.piece }, tip, turn);
    }
  }

  /** A lone route's times and streets. It returns the streets that it has named. */
  drawBriefing(route, view, taken) {
    const named = new Set();
    const chosen = route.stops.slice(view.stop ?? 0, view.stop === null ? 0 : view.stop + 2);
    if (chosen.length) this.drawStreetName(chosen[0], 14, named, taken, true);
    this.drawStops(route, view, taken);
    const longest = [...route.stops].sort((one, other) => other.metres - one.metres);
    for (const leg of [...chosen, ...longest]) this.drawStreetName(leg, 12, named, taken);
    return named;
  }

  /** Beside the middle of a leg, where there is room or if it is `needed`. */
  drawStreetName({ street, middle }, size, named, taken, needed = false) {
    const { pen, camera } = this;
    const [x, y] = camera.place(middle);
    if (!street || named.has(street) || !camera.sees([x, y])) return;
    pen.font = font(size, 600);
    const half = [pen.measureText(street).width / 2 + 3, size / 2 + 2];
    const within = (at, axis) => clamp(at, half[axis], camera.size[axis] - half[axis]);
    const boxes = SIDES.map(([across, down]) => [within(x + across * (half[0] + 9), 0), within(y - down * (half[1] + 9), 1), ...half]);
    const box = boxes.find((each) => !taken.meets(each)) ?? (needed && boxes[0]);
    if (!box) return;
    taken.add(box);
    named.add(street);
    this.write(street, box, size, ink, 600, true);
  }

  /** The times of a briefing, where there is room. The row that was chosen comes first. */
  drawStops({ style, points, stops }, view, taken) {
    const { pen, camera } = this;
    for (const stop of new Set([stops[view.stop ?? 0], stops[(view.stop ?? -1) + 1] ?? stops[0], stops.at(-1), ...stops])) {
      const [x, y] = camera.place(points[stop.corner]);
      const chosen = stop === stops[view.stop];
      pen.font = font(12, 600);
      const half = [pen.measureText(stop.text).width / 2 + 3, 8];
      const fits = (box) => [0, 1].every((axis) => box[axis] > half[axis] && box[axis] < camera.size[axis] - half[axis]);
      const boxes = SIDES.map(([across, down]) => [x + across * (half[0] + 11), y - down * 19, ...half]);
      const box = boxes.find((each) => fits(each) && !taken.meets(each));
      if (!box || (!chosen && stop !== stops[0] && taken.meets([x, y, 12, 12]))) continue;
      taken.add(box);
      taken.add([x, y, 5, 5]);
      this.fillDisc([x, y], chosen ? 13 : 5, chosen ? `${style.fill}66` : ink);
      this.fillDisc([x, y], 3, white);
      this.write(stop.text, box, 12, ink, 600, true);
    }
  }

  placeOf({ node, offset }) {
    return this.camera.place(board.points[node].map((coordinate, axis) => coordinate + offset[axis]));
  }

  drawMark(mark) {
    const { pen, camera } = this;
    const { style, reach, badge } = mark;
    const at = this.placeOf(mark);
    if (reach) {
      pen.beginPath();
      pen.arc(...at, reach * camera.scale, 0, 2 * Math.PI);
      Object.assign(pen, { strokeStyle: white, lineWidth: 3 }).stroke();
      Object.assign(pen, { strokeStyle: style.fill ?? style.edge, lineWidth: 1.3 }).stroke();
    }
    this.drawShape(style, at);
    this.drawBadge(badge, at, 1, { fill: ink, ink: white });
  }

  /** Each mark's words go on its first side that has room, clear of other words and of labelled nodes. */
  writeMarks(marks, taken) {
    const { camera } = this;
    const worded = marks.filter(({ text }) => text);
    const nodes = new Boxes();
    for (const point of worded.length && labelsInside(camera) ? camera.points : []) {
      if (camera.sees(point)) nodes.add([...point, 0.8 * camera.radius, 0.8 * camera.radius]);
    }
    for (const mark of worded) {
      const { style, text } = mark;
      const [[x, y], gap, half] = [this.placeOf(mark), camera.piece * style.size + 2, [3.5 * text.length, 7]];
      const boxes = SIDES.map(([across, down]) => [x + across * (gap + half[0]), y + down * (gap + half[1]), ...half]);
      const box = boxes.find((each) => !taken.meets(each) && !nodes.meets(each));
      if (!box) continue;
      this.write(text, box, 11, style.fill ?? style.edge, 600, true);
      taken.add(box);
    }
    for (const mark of streets ? marks : []) if (mark.style.size > 0.5) taken.add([...this.placeOf(mark), 7, 7]);
  }

  drawLabels(notable, taken, named) {
    const { pen, camera } = this;
    for (const { node, text, size, box, flag } of placeLabels(pen, camera, notable, taken, named)) {
      const [x, y, across, down] = box;
      if (flag) {
        pen.beginPath();
        pen.moveTo(...camera.points[node]);
        pen.lineTo(clamp(camera.points[node][0], x - across, x + across), y);
        Object.assign(pen, { strokeStyle: ink, fillStyle: white, lineWidth: 1 }).stroke();
        pen.fillRect(x - across, y - down, 2 * across, 2 * down);
        pen.strokeRect(x - across, y - down, 2 * across, 2 * down);
      }
      this.write(text, box, size, ink, 400, scene.trails.length > 0 || !labelsInside(camera));
    }
  }

  drawTokens(view) {
    const { camera } = this;
    const moment = momentOf(view);
    const before = { ...view, frame: view.from };
    for (const token of shownTokens(view)) {
      const to = this.standing(token, view);
      const from = shownTokens(before).includes(token) ? this.standing(token, before) : to;
      const jumps = isMaze && Math.hypot(to[0] - from[0], to[1] - from[1]) > 4 * camera.radius;
      const at = jumps ? to : between(from, to, view.slide);
      const style = token.styles[token.style[moment]];
      const text = token.text || (labelsInside(camera) ? shortLabel(token.node[moment]) : "");
      const size = fitting(text.length, camera.piece);
      this.drawShape(style, at);
      if (size >= theme.SMALLEST_TEXT) this.write(text, at, size, style.ink, 600);
      this.drawBadge(token.badge[moment], at, -1, token.styles[0]);
    }
  }

  standing(token, view) {
    const { camera } = this;
    const leg = legsOf(view)[view.stop];
    const point = leg ? scene.trails[view.route].points[leg.corner] : token.points[momentOf(view)];
    const [x, y] = camera.place(point);
    const across = view.route === null ? point[2] : 0;
    return [x + across * camera.piece, y - (token.text && labelsInside(camera) ? theme.LIFT * camera.piece : 0)];
  }

  drawScaleBar() {
    const { camera } = this;
    const most = Math.min(140, camera.size[0] / 4) / camera.scale;
    const [length, text] = theme.scale_bars.findLast(([metres]) => metres <= most) ?? theme.scale_bars[0];
    Object.assign(byId("scale"), { hidden: false, textContent: text }).style.width = `${(100 * length * camera.scale) / camera.size[0]}%`;
  }

  drawShape(style, [x, y], turn = 0) {
    const { pen } = this;
    const size = this.camera.piece * style.size;
    const [cos, sin] = [size * Math.cos(turn), size * Math.sin(turn)];
    pen.beginPath();
    for (const [across, up] of theme.shapes[style.shape]) pen.lineTo(x + cos * across - sin * up, y - sin * across - cos * up);
    pen.closePath();
    if (style.fill) Object.assign(pen, { fillStyle: style.fill }).fill();
    Object.assign(pen, { strokeStyle: style.edge, lineWidth: Math.min(style.fill ? 1.4 : 2.2, size / 4) }).stroke();
  }

  /** A token's is at its upper left and a mark's at its lower right, so that neither hides the other. */
  drawBadge(number, [x, y], side, style) {
    if (!number) return;
    const offset = Math.max(this.camera.piece, 8);
    const text = String(number);
    const at = [x + side * offset, y + side * offset];
    this.fillDisc(at, 5 + 2.4 * text.length, style.fill);
    this.write(text, at, 10, style.ink, 600);
  }

  /** Each line is a list of points in the board's units, where [null, null] lifts the pen. */
  trace(lines) {
    const { pen, camera } = this;
    pen.beginPath();
    for (const points of lines) {
      let down = false;
      for (const point of points) {
        if (point[0] !== null) pen[down ? "lineTo" : "moveTo"](...camera.place(point));
        down = point[0] !== null;
      }
    }
  }

  strokeLines(lines, colour, width, dashes = []) {
    const { pen } = this;
    this.trace(lines);
    pen.setLineDash(dashes);
    Object.assign(pen, { strokeStyle: colour, lineWidth: width }).stroke();
    pen.setLineDash([]);
  }

  fillRings(rings, fill, edge) {
    this.strokeLines(rings, edge, 1.5);
    if (fill) Object.assign(this.pen, { fillStyle: fill }).fill();
  }

  fillSquare([x, y], colour) {
    const { radius } = this.camera;
    this.fillBox([x - radius, y - radius, x + radius, y + radius], colour);
  }

  /** On whole pixels, or seams would show between neighbours. */
  fillBox(sides, colour) {
    const [left, top, right, bottom] = sides.map((side) => Math.round(side * devicePixelRatio + 1e-6) / devicePixelRatio);
    Object.assign(this.pen, { fillStyle: colour }).fillRect(left, top, right - left, bottom - top);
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
