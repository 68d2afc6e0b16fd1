// A recording's files: each is fetched when a frame needs it, and all of them in turn meanwhile.

import { inflated, unpack } from "./wire.js";

// With no `folder`, the packs are in the page.
async function read(folder, name) {
  const inPage = () => new Response(Uint8Array.from(atob(document.getElementById(name).textContent), (letter) => letter.charCodeAt(0)));
  const answer = folder ? await fetch(folder + name) : inPage();
  if (!answer.ok) throw new Error(`${answer.status} for ${folder}${name}`);
  return unpack(await inflated([await answer.blob()], "gzip"));
}

export class Packs {
  #loading = new Map();

  static async open(folder, name) {
    return new Packs(folder, name, await read(folder, name));
  }

  constructor(folder, name, opening) {
    this.folder = folder;
    this.index = opening.index;
    this.listed = [{ name, first_frame: 0, first_image: 0 }, ...opening.packs];
    this.#loading.set(name, opening);
  }

  async frame(number) {
    const entry = this.listed.findLast((each) => each.first_frame <= number);
    return (await this.#load(entry)).frames[number - entry.first_frame];
  }

  async image(number) {
    const entry = this.listed.findLast((each) => each.first_image <= number);
    return (await this.#load(entry)).images[number - entry.first_image];
  }

  // It ends early once `tell`, which is given the share that has come, says false.
  async loadAll(tell) {
    for (const [at, entry] of this.listed.entries()) {
      await this.#load(entry);
      if (!tell((at + 1) / this.listed.length)) return;
    }
  }

  #load({ name }) {
    if (!this.#loading.has(name)) {
      this.#loading.set(name, read(this.folder, name));
      this.#loading.get(name).catch(() => this.#loading.delete(name));
    }
    return this.#loading.get(name);
  }
}
