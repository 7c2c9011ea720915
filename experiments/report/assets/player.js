// The player's state, and the controls that change it.

const SLIDE_MS = matchMedia("(prefers-reduced-motion: reduce)").matches ? 0 : 220;
const EVENT_MS = 1400; // play lingers on an event, so that it can be read
const NO_TRUTH = "#no-truth"; // in the address, so that a reload keeps the truth off
const ZOOM_STEP = 1.6;
const PAN_PIXELS = 80;
const hasSwitch = scene.truth && scene.heats.some(({ token }) => scene.tokens[token]?.seen.includes(false));
const truth = scene.truth && location.hash !== NO_TRUTH;
const view = { frame: 0, from: 0, slide: 1, layer: scene.layer, phase: scene.phase, truth };
const camera = new Camera(byId("board"));
const boardView = new BoardView(camera);
const timeline = new Timeline(goToEvent, nextEvent);
const fingers = new Map();
let playing = false;
let following = 0; // which of the tokens the camera keeps in view, or null once it has been moved by hand
let sought = null; // the event that was last jumped to
let arrivedAt = 0; // when the present frame began
let pointer = null;
let request = null;
let tabbedTo = null;

const frameMs = () => 1000 / (scene.pace * byId("speed").value);
const holdMs = () => Math.max(frameMs(), presentEvents(view).length && EVENT_MS / Math.max(byId("speed").value, 1) ** 2);

function change(changes) {
  Object.assign(view, changes);
  document.body.classList.toggle("no-truth", !view.truth);
  byId("truth").checked = view.truth;
  for (const id of ["layer", "phase"]) byId(id).querySelectorAll("input")[view[id]].checked = true;
  byId("board").style.touchAction = camera.zoom > 1 ? "none" : "pan-y";
  follow(0.6);
  showCaption(view);
  timeline.show(view);
  showLikeliest(view);
  hover(pointer);
  request ??= requestAnimationFrame(animate);
}

/** The action is at the event that was jumped to, or else at the followed token, an event or the likeliest node. */
function follow(share) {
  if (following === null || camera.zoom === 1) return;
  const [tokens, events] = [shownTokens(view), presentEvents(view).filter(({ node }) => node >= 0)];
  const node =
    events.find((event) => event === sought)?.node ??
    tokens[following % tokens.length]?.node[momentOf(view)] ??
    events[0]?.node ??
    scene.layers[view.layer].heats.flatMap((heat) => likeliestNodes(belief(heat, view), 1))[0];
  if (node !== undefined) camera.keep(node, share);
}

function hover(place) {
  pointer = place;
  showTip(view, place && camera.nodeAt(place), place ?? []);
}

function goTo(wanted, when = performance.now()) {
  const frame = clamp(wanted, 0, lastFrame);
  arrivedAt = when;
  change({ frame, from: Math.abs(frame - view.frame) === 1 ? view.frame : frame });
}

function advance(now) {
  const late = now - arrivedAt - holdMs();
  if (late < 0) return;
  // After a long pause, as in a hidden tab, it goes on from where it was. It never skips an event.
  const skipped = late > 1000 ? 0 : Math.floor(late / frameMs());
  const eventful = allowedEvents(view).find(({ frame }) => frame > view.frame)?.frame ?? lastFrame;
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
  [sought, view.phase] = [event, Math.max(view.phase, event.phase)];
  seek(event.frame);
}

function setTruth(on) {
  if (!hasSwitch) return;
  change({ truth: on });
  // A notebook's frame has no address of its own.
  if (location.protocol !== "about:") history.replaceState(null, "", location.href.split("#")[0] + (on ? "" : NO_TRUTH));
}

/** Without a pivot, it closes in on the action. */
function magnify(factor, pivot) {
  camera.magnify(factor, pivot);
  following = camera.zoom === 1 ? (following ?? 0) : pivot ? null : following;
  follow(0);
  change({});
}

function pan(across, down) {
  if (camera.zoom > 1) following = null;
  camera.pan(across, down);
  change({});
}

function followNext() {
  [sought, following] = [null, (following ?? -1) + 1];
  follow(0);
  change({});
}

const KEYS = {
  " ": togglePlay,
  arrowleft: (shift) => seek(view.frame - (shift ? 10 : 1)),
  arrowright: (shift) => seek(view.frame + (shift ? 10 : 1)),
  home: () => seek(0),
  end: () => seek(lastFrame),
  n: () => goToEvent(nextEvent(allowedEvents(view))),
  b: () => goToEvent(allowedEvents(view).findLast(({ frame }) => frame < view.frame)),
  t: () => setTruth(!view.truth),
  l: () => change({ layer: (view.layer + 1) % scene.layers.length }),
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
  if (before && other) magnify(gap(now) / gap(before), other);
  else if (before) pan(now[0] - before[0], now[1] - before[1]);
  hover(other ? null : now);
};
byId("board").onwheel = (event) => {
  if (!event.ctrlKey && !event.metaKey) return; // a pinch sets ctrlKey; a plain wheel scrolls the page
  event.preventDefault();
  magnify(Math.exp(-clamp(event.deltaY, -40, 40) / 100), [event.offsetX, event.offsetY]);
};

offer("truth-switch", hasSwitch);
offer("jumps", scene.events.length > 0);
byId("layer").firstElementChild.textContent = scene.layers_title;
// On a phone the stage takes the board's shape, and a drawing without a north is turned to stand upright.
const tallness = camera.extent[1] / camera.extent[0];
byId("stage").style.setProperty("--tallness", isMaze || board.map ? tallness : Math.max(1.02, 1 / tallness));
buildChoice("layer", scene.layers.map(({ name }) => name), (layer) => change({ layer }));
buildChoice("phase", scene.phases, (phase) => change({ phase }));
buildLegend();
new ResizeObserver(() => {
  byId("status").style.minHeight = "";
  camera.measure();
  change({});
}).observe(byId("board"));
change({});
