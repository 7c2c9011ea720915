// The player's state, and the controls that change it.

const SLIDE_MS = matchMedia("(prefers-reduced-motion: reduce)").matches ? 0 : 220;
const EVENT_MS = 1400; // play lingers on an event, so that it can be read
const ZOOM_STEP = 1.6;
const PAN_PIXELS = 80;
const hasSecrets =
  scene.heats.some(({ token }) => scene.tokens[token]?.seen.includes(false)) ||
  scene.unknowns.some(({ true_label }) => true_label) ||
  scene.legend.some(({ secret }) => secret);
const hasSwitch = scene.truth && (hasSecrets || scene.hide_truth);
const view = { slide: 1, phase: scene.phase, stop: null, ...readAddress() };
view.frame = view.from = scene.opens_at_end && view.truth ? lastFrame : 0;
const camera = new Camera(byId("board"));
const boardView = new BoardView(camera);
const timeline = new Timeline((events) => goToEvent(nextEvent(events) ?? events[0]));
const fingers = new Map();
let playing = false;
let following = 0; // which of the things to follow the camera keeps in view, or null once it has been moved by hand
let framed = true; // whether the camera still shows the opening view, or the whole of a lone route
let sought = null; // the event that was last jumped to
let arrivedAt = 0; // when the present frame began
let pointer = null;
let request = null;
let tabbedTo = null;

const frameMs = () => 1000 / (scene.pace * byId("speed").value);
const holdMs = () => Math.max(frameMs(), presentEvents(view).length && EVENT_MS / Math.max(byId("speed").value, 1) ** 2);

/** The address holds what a reload must keep: the truth off, for which layer, and a route that is alone. */
function readAddress() {
  const words = location.hash.slice(1).split(",");
  const layer = scene.layers.findIndex(({ name }) => name && words.includes(name));
  const truth = scene.truth && !(hasSwitch && (scene.hide_truth || words.includes("no-truth")));
  return {
    truth,
    layer: allowedLayer(layer < 0 ? scene.layer : layer, truth),
    route: briefed.find((index) => words.includes(`searcher-${index + 1}`)) ?? null,
  };
}

/** One that would give the truth away yields to the first, while the truth is off. */
function allowedLayer(layer, truth) {
  return truth || !scene.layers[layer].needs_truth ? layer : 0;
}

function writeAddress() {
  const words = view.route === null ? [] : [`searcher-${view.route + 1}`];
  if (hasSwitch && !view.truth && view.layer !== scene.layer) words.push(scene.layers[view.layer].name);
  if (hasSwitch && !view.truth) words.push("no-truth");
  // A notebook's frame has no address of its own.
  if (location.protocol === "about:") return;
  history.replaceState(null, "", location.href.split("#")[0] + (words.length ? `#${words}` : ""));
}

/** With the truth off, another believer's layer would show where they truly are. */
const mayShow = (layer) => view.truth || `${scene.layers[layer].secrets}` === `${scene.layers[view.layer].secrets}`;

function nextLayer() {
  const later = scene.layers.map((_, step) => (view.layer + 1 + step) % scene.layers.length);
  change({ layer: later.find(mayShow) });
}

function change(changes) {
  Object.assign(view, changes);
  document.body.classList.toggle("no-truth", !view.truth);
  document.body.classList.toggle("alone", view.route !== null);
  byId("truth").checked = view.truth;
  for (const id of ["layer", "phase"]) byId(id).querySelectorAll("input")[view[id]].checked = true;
  byId("layer").querySelectorAll("input").forEach((radio, layer) => (radio.disabled = !mayShow(layer)));
  byId("route").querySelectorAll("input")[briefed.indexOf(view.route) + 1].checked = true;
  showBriefings(view);
  // Until the map is magnified, a finger scrolls the page, and two move the map.
  byId("board").style.touchAction = camera.isMagnified ? "none" : "pan-y";
  follow(0.6);
  showCaption(view);
  timeline.show(view);
  showBeliefs(view, timeline.horizon);
  showLegend(view);
  hover(pointer);
  request ??= requestAnimationFrame(animate);
}

/** What the camera may follow, in the order that F goes through them. */
function actionPoints() {
  const tokens = shownTokens(view).map((token) => token.points[momentOf(view)]);
  const likeliest = scene.layers[view.layer].heats.flatMap((heat) => likeliestNode(heat, view));
  const places = likeliest.map((node) => board.points[node]);
  if (view.route !== null) return [null, ...tokens];
  return { token: [...tokens, ...places], belief: [...places, ...tokens], nothing: [null, ...tokens] }[scene.follow];
}

/** The action is at the event that was jumped to, or else at the thing that is followed. */
function follow(share) {
  if (following === null || framed || camera.zoom === 1) return;
  const points = actionPoints();
  const point = presentEvents(view).includes(sought) && sought.node >= 0 ? board.points[sought.node] : points[following % points.length];
  if (point) camera.keep(point, share);
}

function frameBoard() {
  const route = scene.trails[view.route];
  if (framed) camera.show((route?.stops[view.stop] ?? route)?.bounds ?? scene.home);
  else camera.measure();
}

/** One searcher's route alone and close up, or with null everyone's. */
function chooseRoute(route) {
  Object.assign(view, { route, stop: null });
  framed = true;
  following = 0;
  writeAddress();
  change({});
  frameBoard();
}

/** Closes in on what a row of a briefing tells, or with null shows the whole route. */
function chooseStop(route, stop) {
  if (view.route !== route) chooseRoute(route);
  setPlaying(false);
  framed = true;
  const frame = legsOf(view)[stop]?.frame ?? view.frame;
  change({ stop, frame, from: frame });
  frameBoard();
  revealLeg();
}

function stepLeg(step) {
  const stop = (view.stop ?? -1) + step;
  if (view.route !== null && stop < legsOf(view).length) chooseStop(view.route, stop < 0 ? null : stop);
}

function hover(place) {
  pointer = place;
  showTip(view, place && camera.nodeAt(place), place ?? []);
}

function goTo(wanted, when = performance.now()) {
  const frame = clamp(wanted, 0, lastFrame);
  arrivedAt = when;
  const stop = view.stop === null ? null : legAt(view, frame);
  change({ frame, stop, from: Math.abs(frame - view.frame) === 1 ? view.frame : frame });
  if (stop !== null) frameBoard();
}

function advance(now) {
  const late = now - arrivedAt - holdMs();
  if (late < 0) return;
  // After a long pause, as in a hidden tab, it goes on from where it was. It never skips an event.
  const skipped = late > 1000 ? 0 : Math.floor(late / frameMs());
  const eventful = layerEvents(view).find(({ frame }) => frame > view.frame)?.frame ?? lastFrame;
  const stops = late > 1000 || (eventful <= view.frame + skipped && byId("speed").value < 16);
  goTo(stops ? Math.min(eventful, view.frame + 1 + skipped) : view.frame + 1 + skipped, stops ? now : now - (late % frameMs()));
}

function animate() {
  const now = performance.now();
  if (playing) advance(now);
  if (view.frame === lastFrame) setPlaying(false);
  const slideMs = Math.min(SLIDE_MS, playing ? frameMs() : Infinity);
  view.slide = view.from === view.frame || now - arrivedAt >= slideMs ? 1 : Math.max(0, now - arrivedAt) / slideMs;
  boardView.draw(view);
  byId("player").setAttribute("aria-busy", view.slide < 1);
  request = playing || view.slide < 1 ? requestAnimationFrame(animate) : null;
}

function setPlaying(on) {
  playing = on;
  byId("play").setAttribute("aria-pressed", on);
}

function togglePlay() {
  setPlaying(!playing);
  if (playing) goTo(view.frame === lastFrame ? 0 : view.frame + 1);
}

function seek(frame) {
  setPlaying(false);
  goTo(frame);
}

function nextEvent(events) {
  return events.find((event) => !hasHappened(event, view));
}

function goToEvent(event) {
  if (!event) return;
  sought = event;
  view.phase = Math.max(view.phase, event.phase);
  seek(event.frame);
}

function setTruth(on) {
  if (!hasSwitch) return;
  change({ truth: on, layer: allowedLayer(view.layer, on) });
  writeAddress();
}

/** Without a pivot, it closes in on the action. */
function magnify(factor, pivot) {
  framed = false;
  camera.magnify(factor, pivot);
  following = camera.zoom === 1 ? (following ?? 0) : pivot ? null : following;
  follow(0);
  change({});
}

function pan(across, down) {
  if (camera.zoom > 1) following = null;
  framed &&= camera.zoom === 1;
  camera.pan(across, down);
  change({});
}

function followNext() {
  sought = null;
  framed &&= camera.zoom === 1;
  following = (following ?? -1) + 1;
  follow(0);
  change({});
}

const KEYS = {
  " ": togglePlay,
  arrowleft: (shift) => seek(view.frame - (shift ? 10 : 1)),
  arrowright: (shift) => seek(view.frame + (shift ? 10 : 1)),
  home: () => seek(0),
  end: () => seek(lastFrame),
  n: () => goToEvent(nextEvent(layerEvents(view))),
  b: () => goToEvent(layerEvents(view).findLast(({ frame }) => frame < view.frame)),
  t: () => setTruth(!view.truth),
  l: nextLayer,
  r: () => chooseRoute(briefed[briefed.indexOf(view.route) + 1] ?? null),
  j: () => stepLeg(1),
  k: () => stepLeg(-1),
  p: () => change({ phase: (view.phase + 1) % scene.phases.length }),
  "+": () => magnify(ZOOM_STEP),
  "=": () => magnify(ZOOM_STEP),
  "-": () => magnify(1 / ZOOM_STEP),
  w: () => pan(0, PAN_PIXELS),
  a: () => pan(PAN_PIXELS, 0),
  s: () => pan(0, -PAN_PIXELS),
  d: () => pan(-PAN_PIXELS, 0),
  f: followNext,
};

addEventListener("keydown", (event) => {
  const action = KEYS[event.key.toLowerCase()];
  // Space works the control that the keyboard has reached, and plays after a mouse has clicked one.
  const taken = event.key === " " && event.target === tabbedTo && !event.target.matches("#scrubber");
  if (!action || taken || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action(event.shiftKey);
});
addEventListener("keyup", (event) => {
  if (event.key === "Tab") tabbedTo = event.target;
  else if (event.key === " " && event.target !== tabbedTo) event.preventDefault();
});
addEventListener("pointerdown", (event) => {
  tabbedTo = null;
  timeline.held = event.target === byId("scrubber");
  if (event.target !== byId("board")) hover(null);
});
for (const type of ["pointerup", "pointercancel"]) {
  addEventListener(type, (event) => {
    fingers.delete(event.pointerId);
    if (!timeline.held) return;
    timeline.held = false;
    setTimeout(change, 0, {});
  });
}

for (const button of document.querySelectorAll("[data-key]")) button.onclick = () => KEYS[button.dataset.key]();
byId("scrubber").oninput = (event) => seek(event.target.valueAsNumber);
byId("print").onclick = () => print();
byId("speed").onchange = () => goTo(view.frame);
byId("truth").onchange = (event) => setTruth(event.target.checked);

byId("board").onpointerdown = (event) => {
  fingers.set(event.pointerId, [event.offsetX, event.offsetY]);
  hover([event.offsetX, event.offsetY]);
};
byId("board").onpointerleave = (event) => event.pointerType === "mouse" && hover(null);
byId("board").onpointermove = (event) => {
  const [before, now] = [fingers.get(event.pointerId), [event.offsetX, event.offsetY]];
  const other = [...fingers].find(([id]) => id !== event.pointerId)?.[1];
  const gap = ([x, y]) => Math.hypot(x - other[0], y - other[1]) || 1;
  if (before) fingers.set(event.pointerId, now);
  if (before && other) magnify(gap(now) / gap(before), between(before, other, 0.5));
  const drags = other || camera.isMagnified || event.pointerType !== "touch";
  if (before && drags) pan(...now.map((at, axis) => (at - before[axis]) / fingers.size));
  hover(other ? null : now);
};
byId("board").onwheel = (event) => {
  if (!event.ctrlKey && !event.metaKey) return; // a pinch sets ctrlKey; a plain wheel scrolls the page
  event.preventDefault();
  magnify(Math.exp(-clamp(event.deltaY, -40, 40) / 100), [event.offsetX, event.offsetY]);
};

addEventListener("hashchange", () => {
  const { route, truth, layer } = readAddress();
  Object.assign(view, { truth: view.truth && truth, layer: view.truth ? layer : view.layer });
  chooseRoute(route);
});
// Paper gets the whole route, whatever leg is chosen.
addEventListener("beforeprint", () => {
  const { stop } = view;
  change({ stop: null });
  frameBoard();
  boardView.draw(view);
  addEventListener("afterprint", () => view.route === null || chooseStop(view.route, stop), { once: true });
});

offer("print", briefed.length > 0);
offer("truth-switch", hasSwitch);
offer("jumps", scene.events.length > 0);
byId("layer").firstElementChild.textContent = scene.layers_title;
// On a phone the stage takes the board's shape, and a drawing without a north is turned to stand upright.
const [wide, tall] = extentOf(scene.home);
byId("stage").style.setProperty("--tallness", board.has_north ? Math.max(tall / wide, streets ? 1 : 0) : Math.max(1.02, wide / tall));
buildChoice("layer", scene.layers.map(({ name }) => name), (layer) => change({ layer }));
buildChoice("phase", scene.phases, (phase) => change({ phase }));
const routeNames = briefed.map((index) => [icon(scene.trails[index].style), String(index + 1)]);
buildChoice("route", ["All", ...routeNames], (choice) => chooseRoute(briefed[choice - 1] ?? null));
for (const route of briefed) {
  briefingRows(route).forEach((row, stop) => (row.onclick = () => chooseStop(route, view.route === route && view.stop === stop ? null : stop)));
}
new ResizeObserver(() => {
  byId("status").style.minHeight = "";
  frameBoard();
  change({});
}).observe(byId("board"));
frameBoard();
change({});
