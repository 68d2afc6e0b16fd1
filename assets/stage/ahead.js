// On a slow link or a crowded server, a lead control's frames are fetched ahead, and looked up while it is dragged.

import { Connection } from "./connection.js";
import { Recording } from "./recording.js";
import { inflated, unpack } from "./wire.js";

const SETTLE_MS = 200;
const CROWD_LASTS_MS = 60_000;
const RETRY_MS = [100, 4000]; // the least and the most
const LATER = 202;

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

class Line {
  id = "";
  parts = 0;
  isWhole = false;
  #frames = [];
  #images = [];
  #blocks;

  add({ line, index, frames, images, is_last }) {
    if (index) [this.index, this.#blocks] = [{ ...index, blocks: [], gestures: {} }, index.blocks];
    this.#frames.push(...frames);
    this.#images.push(...images);
    this.index.blocks.push(...this.#blocks.splice(0, this.#blocks.findLastIndex((block) => Math.max(...block.frames) < this.#frames.length) + 1));
    [this.id, this.parts, this.isWhole] = [line, this.parts + 1, is_last];
  }

  get isOfUse() {
    return this.index?.blocks.length > 0;
  }

  frame(number) {
    return this.#frames[number];
  }

  image(number) {
    return this.#images[number];
  }
}

export class ConnectionAhead extends Connection {
  #lines = new Map(); // by control; each holds for as long as nothing else is changed
  #frame = null; // the last live one
  #crowdedAt = -Infinity;
  #isFetching = false;
  #unsent = null; // the change that is being looked up
  #lookedUp = null;
  #settling;

  // `view` also has preview(rows, controls).
  constructor(url, ticket, view, address) {
    super(url, ticket, view);
    this.address = address;
  }

  send(event, moving = false) {
    const [kind, key, value] = event;
    const line = kind === "change" && moving && !this.#frame?.animating && this.#isWorthIt && this.#lines.get(key);
    if (this.#unsent && this.#unsent[1] !== key) this.#settle();
    for (const other of this.#lines.keys()) if (other !== key || kind !== "change") this.#lines.delete(other);
    clearTimeout(this.#settling);
    this.#unsent = null;
    if (!line?.isOfUse) {
      this.#lookedUp = null;
      return super.send(event, moving);
    }
    line.recording ??= new Recording(line, (frame) => this.#lines.get(key) === line && this.#unsent && this.#preview((this.#lookedUp = frame)));
    this.#unsent = event;
    line.recording.set(key, value);
    this.view.status("moving");
    this.#settling = setTimeout(() => this.#settle(), SETTLE_MS);
  }

  sized(...given) {
    if (super.sized(...given)) this.forgetLines();
  }

  forgetLines() {
    this.#settle();
    this.#lines.clear();
  }

  isPending(key) {
    return this.#unsent?.[1] === key || super.isPending(key);
  }

  // The stage calls it once it has drawn a live frame, which the hand may have left behind.
  heard(frame) {
    if (frame.answered === 1 || frame.animating) this.forgetLines();
    this.#frame = frame;
    if (frame.crowded) this.#crowdedAt = performance.now();
    if (this.#lookedUp && this.isPending(this.#lookedUp.controls[0].key)) this.#preview(this.#lookedUp);
    else this.#lookedUp = null;
    this.#fetch();
  }

  get #isWorthIt() {
    return this.#frame?.ahead.length && (this.isSlow || performance.now() - this.#crowdedAt < CROWD_LASTS_MS);
  }

  #preview({ rows, controls: [lead] }) {
    this.view.preview(rows, this.#frame.controls.map((control) => (control.key === lead.key ? { ...lead, place: control.place } : control)));
  }

  #settle() {
    if (this.#unsent) super.send(this.#unsent);
    this.#unsent = null;
  }

  // One part at a time, and on a slow link only while no live frame needs it.
  async #fetch() {
    if (this.#isFetching) return;
    this.#isFetching = true;
    for (let wait = RETRY_MS[0]; this.#isWorthIt && this.view.isAlive() && !this.#frame.animating; ) {
      const wanting = this.#frame.ahead.filter((key) => !this.#lines.get(key)?.isWhole && (!this.#unsent || this.#unsent[1] === key));
      const key = wanting.find((each) => !this.#lines.get(each)?.isOfUse) ?? wanting[0];
      if (!key || this.awaits((event) => this.isSlow || event[1] !== key)) break;
      if (!this.#lines.has(key)) this.#lines.set(key, new Line());
      if (await this.#extend(this.#lines.get(key), key)) wait = RETRY_MS[0];
      else await pause((wait = Math.min(1.5 * wait, RETRY_MS[1])));
      this.view.root.dataset.ahead = [...this.#lines].filter(([, line]) => line.isOfUse).map(([key]) => key).join(" ");
    }
    this.#isFetching = false;
  }

  // Whether it is worth asking again at once.
  async #extend(line, key) {
    try {
      const answer = await fetch(this.address, { method: "POST", body: JSON.stringify({ ...this.ticket, key, line: line.id, part: line.parts }) });
      if (answer.status === LATER) return false;
      if (answer.status === 200) line.add(unpack(await inflated([await answer.blob()], "gzip")));
      else line.isWhole = true;
    } catch {
      line.isWhole = true; // live frames will do
    }
    return true;
  }
}
