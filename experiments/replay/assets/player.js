// The player's state, and the controls that change it.

const SLIDE_MS = matchMedia("(prefers-reduced-motion: reduce)").matches ? 0 : 220;
const view = { frame: 0, from: 0, slide: 1, layer: scene.layer, phase: scene.phase, truth: scene.truth };
const boardView = new BoardView(byId("board"));
let playing = false;
let arrivedAt = 0; // when the present frame began
let pointer = null;
let request = null;
let tabbedTo = null;

const frameMs = () => 1000 / (scene.pace * byId("speed").value);

function change(changes) {
  Object.assign(view, changes);
  byId("clock").textContent = scene.clocks[view.frame];
  byId("caption").textContent = byId("caption").title = scene.captions[view.frame];
  byId("scrubber").value = view.frame;
  byId("scrubber").setAttribute("aria-valuetext", scene.clocks[view.frame]);
  byId("truth").checked = view.truth;
  for (const id of ["layer", "phase"]) byId(id).querySelectorAll("input")[view[id]].checked = true;
  showReadings(view);
  showLikeliest(view);
  hover(pointer);
  request ??= requestAnimationFrame(animate);
}

function hover(place) {
  pointer = place;
  showTip(view, place && boardView.nodeAt(place), place ?? []);
}

function goTo(wanted, when = performance.now()) {
  const frame = Math.min(Math.max(wanted, 0), lastFrame);
  arrivedAt = when;
  change({ frame, from: Math.abs(frame - view.frame) === 1 ? view.frame : frame });
}

function animate() {
  const now = performance.now();
  const due = playing ? Math.floor((now - arrivedAt) / frameMs()) : 0;
  // After a long pause, as in a hidden tab, it goes on from where it was.
  if (due > 0 && now - arrivedAt > frameMs() + 1000) goTo(view.frame + 1);
  else if (due > 0) goTo(view.frame + due, arrivedAt + due * frameMs());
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

function magnify(factor, pivot) {
  boardView.magnify(factor, pivot);
  change({});
}

const KEYS = {
  " ": togglePlay,
  arrowleft: (stride) => seek(view.frame - stride),
  arrowright: (stride) => seek(view.frame + stride),
  home: () => seek(0),
  end: () => seek(lastFrame),
  t: () => change({ truth: !view.truth }),
  l: () => change({ layer: (view.layer + 1) % scene.layers.length }),
  p: () => change({ phase: (view.phase + 1) % scene.phases.length }),
  "+": () => magnify(1.6),
  "=": () => magnify(1.6),
  "-": () => magnify(1 / 1.6),
};

addEventListener("keydown", (event) => {
  const action = KEYS[event.key.toLowerCase()];
  // Space works the control that the keyboard has reached, and plays after a mouse has clicked one.
  const taken = event.key === " " && event.target === tabbedTo && !event.target.matches("#scrubber");
  if (!action || taken || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action(event.shiftKey ? 10 : 1);
});
addEventListener("keyup", (event) => {
  if (event.key === "Tab") tabbedTo = event.target;
  else if (event.key === " " && event.target !== tabbedTo) event.preventDefault();
});
addEventListener("pointerdown", () => (tabbedTo = null));

byId("play").onclick = togglePlay;
byId("back").onclick = () => seek(view.frame - 1);
byId("forward").onclick = () => seek(view.frame + 1);
byId("scrubber").max = lastFrame;
byId("scrubber").oninput = (event) => seek(event.target.valueAsNumber);
byId("speed").onchange = () => goTo(view.frame);
byId("truth").onchange = (event) => change({ truth: event.target.checked });
byId("zoom-in").onclick = KEYS["+"];
byId("zoom-out").onclick = KEYS["-"];

byId("board").onpointerdown = (event) => hover([event.offsetX, event.offsetY]);
byId("board").onpointerleave = (event) => event.pointerType === "mouse" && hover(null);
byId("board").onpointermove = (event) => {
  if (event.buttons && pointer) {
    boardView.pan(event.offsetX - pointer[0], event.offsetY - pointer[1]);
    change({});
  }
  hover([event.offsetX, event.offsetY]);
};
byId("board").onwheel = (event) => {
  if (!event.ctrlKey && !event.metaKey) return; // a pinch sets ctrlKey; a plain wheel scrolls the page
  event.preventDefault();
  magnify(Math.exp(-Math.max(-40, Math.min(40, event.deltaY)) / 100), [event.offsetX, event.offsetY]);
};
new ResizeObserver(() => {
  boardView.measure();
  boardView.draw(view);
}).observe(byId("board"));

const secrets = scene.layers.flatMap((layer) => layer.secrets);
offer("truth-switch", secrets.some((token) => scene.tokens[token].seen.includes(false)));
byId("layer").firstElementChild.textContent = scene.layers_title;
buildChoice("layer", scene.layers.map(({ name }) => name), (layer) => change({ layer }));
buildChoice("phase", scene.phases, (phase) => change({ phase }));
buildLegend();
buildCurves();
change({});
