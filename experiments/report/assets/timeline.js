// The timeline: a slider under the scene's curves and its events. With the truth off it shows only the past.

const FIRST_HORIZON = 20;

class Timeline {
  constructor(goToNext) {
    Object.assign(this, { goToNext, chips: new Map(), horizon: lastFrame, held: false, drawn: null });
  }

  show(view) {
    // With the truth off, the slider's length must not tell how long the game lasts. It doubles when it is full.
    const doublings = Math.max(0, Math.floor(Math.log2(view.frame / FIRST_HORIZON)) + 1);
    if (!this.held) this.horizon = view.truth ? lastFrame : FIRST_HORIZON * 2 ** doublings;
    Object.assign(byId("scrubber"), { max: this.horizon, value: view.frame });
    byId("scrubber").setAttribute("aria-valuetext", scene.clocks[view.frame]);
    const readings = scene.curves.map(({ name, colour, readings }) =>
      element("span", {}, icon({ shape: "dash", fill: colour }), `${name}: ${textAt(readings, momentOf(view))}`),
    );
    byId("readings").replaceChildren(...readings);

    const known = view.truth ? lastFrame : view.frame;
    const drawn = [known, this.horizon, view.phase, view.layer, view.truth, byId("events").clientWidth].join();
    if (drawn === this.drawn) return;
    this.drawn = drawn;
    this.drawCurves(known, view.phase);
    const events = layerEvents(view).filter((event) => view.truth || hasHappened(event, view));
    this.drawMarks(events);
    this.drawChips(events);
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

  /** No mark hides another: close events of one kind share a mark, and any others stand in rows. */
  drawMarks(events) {
    const strip = byId("events");
    const size = parseFloat(getComputedStyle(strip).getPropertyValue("--mark"));
    const rows = []; // the latest mark in each
    const marks = [];
    for (const event of events) {
      const x = (event.frame / (this.horizon || 1)) * strip.clientWidth;
      const kind = event.style.name + event.style.fill;
      const shared = rows.find((mark) => mark.kind === kind && x - mark.x < size);
      if (shared) {
        shared.events.push(event);
        continue;
      }
      const free = [...rows, null].findIndex((mark) => !mark || x - mark.x >= size);
      rows[free] = { x, kind, row: free, events: [event] };
      marks.push(rows[free]);
    }
    const buttons = marks.map(({ x, row, events }) => {
      const title = events.slice(0, 5).map(({ frame, text }) => `${scene.clocks[frame]}. ${text}`).join("\n");
      const button = element("button", { title, tabIndex: -1, onclick: () => this.goToNext(events) }, icon(events[0].style));
      Object.assign(button.style, { left: `${x}px`, bottom: `${row * size}px` });
      return button;
    });
    strip.style.height = `${Math.max(1, rows.length) * size}px`;
    strip.replaceChildren(...buttons);
  }

  /** A chip for each kind of event. It is kept while its kind is, so that it keeps the focus. */
  drawChips(events) {
    const kinds = new Map();
    for (const event of events) kinds.get(event.style.name)?.push(event) ?? kinds.set(event.style.name, [event]);
    for (const [name, chip] of this.chips) {
      if (kinds.has(name)) continue;
      chip.remove();
      this.chips.delete(name);
    }
    for (const [name, each] of kinds) {
      if (!this.chips.has(name)) this.chips.set(name, byId("kinds").appendChild(element("button", {})));
      const { style } = each[0];
      const fill = each.every((event) => event.style.fill === style.fill) ? style.fill : faint;
      const chip = Object.assign(this.chips.get(name), { title: `Go to the next: ${name}`, onclick: () => this.goToNext(each) });
      chip.replaceChildren(icon({ ...style, fill }), `${name} × ${each.length}`);
    }
  }
}
