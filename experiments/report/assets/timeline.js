// The timeline: a slider under the scene's curves and its events. With the truth off it shows only the past.

const FIRST_HORIZON = 20;
const EVENT_PIXELS = 5; // events of one kind that are any closer share a mark

class Timeline {
  constructor(goToEvent, nextEvent) {
    Object.assign(this, { goToEvent, nextEvent, horizon: lastFrame, held: false, drawn: null });
  }

  show(view) {
    // With the truth off, the slider's length must not tell how long the game lasts. It doubles when it is full.
    const doublings = Math.max(0, Math.floor(Math.log2(view.frame / FIRST_HORIZON)) + 1);
    if (!this.held) this.horizon = view.truth ? lastFrame : FIRST_HORIZON * 2 ** doublings;
    Object.assign(byId("scrubber"), { max: this.horizon, value: view.frame });
    byId("scrubber").setAttribute("aria-valuetext", scene.clocks[view.frame]);
    const readings = scene.curves.map(({ name, colour, values }) =>
      element("span", {}, icon({ shape: "dash", fill: colour }), `${name}: ${values[momentOf(view)] ?? "–"}`),
    );
    byId("readings").replaceChildren(...readings);

    const known = view.truth ? lastFrame : view.frame;
    const drawn = [known, this.horizon, view.phase, view.truth, byId("events").clientWidth].join();
    if (drawn === this.drawn) return;
    this.drawn = drawn;
    this.drawCurves(known, view.phase);
    this.drawEvents(allowedEvents(view).filter((event) => view.truth || hasHappened(event, view)));
  }

  drawCurves(known, phase) {
    const series = scene.curves.map(({ values }) =>
      Array.from({ length: known + 1 }, (_, frame) => values[momentOf({ frame, phase })]),
    );
    const [low, high] = [Math.min, Math.max].map((extreme) => series.flat().reduce((a, b) => extreme(a, b), 0));
    const paths = series.map((values, curve) => {
      const corners = values.flatMap((value, frame) =>
        value === null ? [] : `${(1000 * frame) / (this.horizon || 1)} ${100 - (100 * (value - low)) / (high - low || 1)}`,
      );
      return drawing("path", { d: corners.length ? `M${corners.join("L")}` : "", stroke: scene.curves[curve].colour });
    });
    byId("curves").replaceChildren(...paths);
  }

  drawEvents(events) {
    const [marks, kinds, width] = [new Map(), new Map(), byId("events").clientWidth];
    for (const event of events) {
      const [{ name, fill }, share] = [event.style, event.frame / (this.horizon || 1)];
      const key = [name, fill, Math.round((share * width) / EVENT_PIXELS)].join();
      kinds.get(name)?.push(event) ?? kinds.set(name, [event]);
      if (marks.has(key)) continue;
      const title = `${scene.clocks[event.frame]}. ${event.text}`;
      marks.set(key, element("button", { title, tabIndex: -1, onclick: () => this.goToEvent(event) }, icon(event.style)));
      marks.get(key).style.left = `${100 * share}%`;
    }
    byId("events").replaceChildren(...marks.values());
    const chips = [...kinds].map(([name, each]) => {
      const oneColour = each.every(({ style }) => style.fill === each[0].style.fill);
      const properties = { title: `Go to the next: ${name}`, onclick: () => this.goToEvent(this.nextEvent(each) ?? each[0]) };
      return element("button", properties, icon({ ...each[0].style, ...(oneColour ? {} : { fill: faint }) }), `${name} × ${each.length}`);
    });
    byId("kinds").replaceChildren(...chips);
  }
}
