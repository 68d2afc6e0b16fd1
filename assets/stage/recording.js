// One recorded view in the hand: controls, gestures and the clock move its dials, and their frames are looked up.

import { Blender } from "./blending.js";
import { Grid } from "./grid.js";

const LONGEST_TICK = 0.1; // seconds; time stands still while a frame is fetched

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const refresh = () => new Promise(requestAnimationFrame);

// `cells` lie row by row, and `x` and `y` are fractions of the panel.
function lookUp(cells, columns, x, y, isSmooth) {
  const rows = cells.length / columns;
  const cell = (column, row) => cells[clamp(row, 0, rows - 1) * columns + clamp(column, 0, columns - 1)];
  if (!isSmooth) return cell(Math.floor(x * columns), Math.floor(y * rows));
  const [across, down] = [x * columns - 0.5, y * rows - 0.5];
  const [left, top] = [across, down].map(Math.floor);
  const mix = (from, to, share) => from.map((value, at) => value + (to[at] - value) * share);
  const along = (row) => mix(cell(left, row), cell(left + 1, row), across - left);
  return mix(along(top), along(top + 1), down - top);
}

export class Recording {
  #wanted;
  #held = [];
  #shown = null;
  #drawing = null;
  #stale = false;
  #run = null; // the sweep or the playing that is under way
  #grip = null;

  // `show` is given each frame to draw.
  constructor(source, show) {
    Object.assign(this, { index: source.index, grid: new Grid(source.index), blender: new Blender(source), show });
    this.position = this.#wanted = this.grid.start;
    this.player = source.index.dials.find((dial) => dial.kind === "player");
  }

  // `stated` maps dials' keys to their values. With none, what plays or sweeps on arrival begins.
  async arrive(stated) {
    for (const [key, values] of stated) this.#wanted = this.grid.moved(this.#wanted, key, values);
    await this.#draw();
    if (stated.size) return;
    if (this.index.sweep) await this.sweep();
    else if (this.index.plays && this.player) await this.#play();
  }

  get stated() {
    const pairs = [...this.grid.dials.keys()].map((key) => [key, this.grid.valuesOf(this.position, key)]);
    const isMoved = ([key, values]) => `${values}` !== `${this.grid.valuesOf(this.grid.start, key)}`;
    return new Map(pairs.some(isMoved) ? pairs : []);
  }

  get isRunning() {
    return this.#run !== null;
  }

  stop() {
    this.#run = null;
  }

  isPending(key) {
    return this.#stale && this.#held.includes(key);
  }

  async send([kind, key, ...given]) {
    if (!this.#shown) return;
    if (kind === "change") return this.#change(key, given[0]);
    if (kind !== "press") return this.#gesture(kind, key, ...given);
    const [, owner, action] = key.match(/(.*):(.*)/);
    if (action === "home") return this.#move({ [this.index.gestures[owner].turns]: [0, 0] });
    if (owner === this.player?.key) return this.#pressPlayer(action);
  }

  // As the live control would take it.
  set(key, text) {
    return this.#move({ [key]: text.split("_").map(Number) });
  }

  sweep() {
    const { key, seconds, path } = this.index.sweep;
    return this.#runThrough(key, "sweep", (time) => {
      const place = Math.min(time / seconds, 1) * (path.length - 1);
      const [from, to] = [Math.floor(place), Math.ceil(place)].map((at) => path[at]);
      return [from.map((value, axis) => value + (to[axis] - value) * (place % 1)), time >= seconds];
    });
  }

  #change(key, text) {
    const [dial, control] = [this.grid.dials.get(key), this.#shown.controls.find((each) => each.key === key)];
    if (!dial || !control) return;
    this.stop();
    if (control.options) return this.#move({ [key]: [control.options.findIndex(([name]) => name === text)] });
    const scale = dial.kind === "player" ? dial.axes[0][2] / (control.high || 1) : 1;
    return this.#move({ [key]: text.split("_").map((value) => value * scale) });
  }

  #gesture(phase, key, x, y, pixel) {
    const { turns, degrees, sets } = this.index.gestures[key] ?? {};
    if (this.#run?.kind === "sweep") this.stop();
    if (turns) {
      if (phase === "down") this.#grip = { x, y, angles: this.grid.valuesOf(this.position, turns) };
      const [azimuth, elevation] = this.#grip.angles;
      return this.#move({ [turns]: [azimuth - ((x - this.#grip.x) / pixel) * degrees, elevation + ((y - this.#grip.y) / pixel) * degrees] });
    }
    const panel = this.#shown.rows.flatMap((row) => row.panels).find((each) => each.key === key);
    if (!sets || !panel) return;
    const [[left, right], [bottom, top]] = [panel.x_range, panel.y_range];
    const spot = [(x - left) / (right - left), (y - top) / (bottom - top)];
    const found = Object.entries(sets).map(([dial, cells]) => [dial, lookUp(cells, this.index.columns, ...spot, this.grid.dials.get(dial).kind === "disc")]);
    return this.#move(Object.fromEntries(found));
  }

  #pressPlayer(action) {
    const [{ key }, wasPlaying] = [this.player, this.#run?.kind === "play"];
    this.stop();
    if (action === "play") return wasPlaying ? this.#draw() : this.#play();
    const [steps] = this.grid.valuesOf(this.grid.find(this.position, [key]).values, key);
    const [now] = this.grid.valuesOf(this.position, key);
    const to = { reset: steps[0], back: steps.findLast((step) => step < now), step: steps.find((step) => step > now) }[action];
    return this.#move({ [key]: [to ?? now] });
  }

  #play() {
    const [{ key, axes: [[, , last]] }, { rate, loops }] = [this.player, this.index];
    const [now] = this.grid.valuesOf(this.position, key);
    return this.#runThrough(key, "play", (time) => {
      const step = (now < last ? now : 0) + rate * time;
      return loops ? [[step % last], false] : [[Math.min(step, last)], step >= last];
    });
  }

  // `at` gives the values after so many seconds, and whether they are the last.
  async #runThrough(key, kind, at) {
    const run = (this.#run = { kind });
    for (let [time, before] = [0, await refresh()]; this.#run === run; ) {
      const [values, isLast] = at(time);
      if (isLast) this.stop();
      await this.#move({ [key]: values }, true);
      const now = await refresh();
      [time, before] = [time + Math.min((now - before) / 1000, LONGEST_TICK), now];
    }
  }

  // While something plays, the hand's dials and the clock's are held together.
  #move(values, byTheClock = false) {
    const others = byTheClock || this.isRunning ? this.#held.filter((key) => !(key in values) && (key === this.player?.key) !== byTheClock) : [];
    const isStill = (key) => `${this.grid.valuesOf(this.#wanted, key)}` === `${this.grid.valuesOf(this.grid.start, key)}`;
    this.#held = [...others.filter((key) => !byTheClock || !isStill(key)), ...Object.keys(values)];
    this.#wanted = this.#wanted.map((value, at) => (this.#held.includes(this.grid.axes[at].key) ? value : this.position[at]));
    for (const [key, numbers] of Object.entries(values)) this.#wanted = this.grid.moved(this.#wanted, key, numbers);
    return this.#draw();
  }

  // One frame is made at a time, and then the latest that is wanted.
  #draw() {
    this.#stale = true;
    return (this.#drawing ??= (async () => {
      try {
        while (this.#stale) {
          this.#stale = false;
          const [wanted, held] = [this.#wanted, this.#held];
          const { position, layers } = this.grid.find(wanted, held);
          const frame = await this.blender.blend(layers);
          this.position = position;
          this.show((this.#shown = this.#dressed(frame, wanted, held, layers.length > 1)));
        }
      } finally {
        this.#drawing = null;
      }
    })());
  }

  #dressed(frame, wanted, held, isBlended) {
    for (const control of frame.controls) {
      const { kind, axes } = this.grid.dials.get(control.key);
      if (kind === "player") control.playing = this.#run?.kind === "play";
      // The thumb stays with the hand, or the arrow keys could never reach the next recorded value.
      if (held.includes(control.key) && "high" in control) control.value = this.grid.valuesOf(wanted, control.key)[0] * (kind === "player" ? control.high / axes[0][2] : 1);
      if (kind === "disc" && isBlended) {
        const point = this.grid.valuesOf(this.position, control.key);
        Object.assign(control, { value: point.map((value) => value / Math.max(1, Math.hypot(...point))), text: `near ${control.text}` });
      }
    }
    for (const panel of frame.rows.flatMap((row) => row.panels)) {
      const gesture = this.index.gestures[panel.key];
      if (gesture) Object.assign(panel, { handled: true, turned: this.grid.valuesOf(this.position, gesture.turns).some(Boolean) });
    }
    return frame;
  }
}
