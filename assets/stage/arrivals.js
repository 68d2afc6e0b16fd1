// One socket's bytes, made into frames in the order that they came.
// On a slow link each is announced, deflated, holds only what changed, and may come in pieces.

import { inflated, unpack, withChanges, withImages } from "./wire.js";

export class Arrivals {
  #announced = null;
  #header = null;
  #last = Promise.resolve();

  // `take` is given a frame, and its `bytes`, when they `ended`, and what was `announced` of them.
  constructor(take) {
    this.take = take;
  }

  // The pieces of an unfinished frame are dropped: the server has given it up.
  announce(message) {
    this.#announced = { ...message, at: performance.now(), pieces: [], missing: message.coming };
  }

  add(data) {
    const [announced, ended] = [this.#announced, performance.now()];
    announced?.pieces.push(data);
    if (announced && (announced.missing -= data.byteLength) > 0) return;
    this.#announced = null;
    const turn = this.#last.then(async () => {
      if (announced) this.#header = withChanges(this.#header, unpack(await inflated(announced.pieces)));
      const frame = await withImages(announced ? structuredClone(this.#header) : unpack(data)); // views alter what they are given
      this.take(frame, { announced, ended, bytes: announced?.coming ?? data.byteLength });
    });
    this.#last = turn.catch(reportError);
  }
}
