// The stage inside a Streamlit page: it talks to the server, takes files, and keeps the view in the address bar.

import { ConnectionAhead } from "./ahead.js";
import { button, element } from "./dom.js";
import { embed, isEmbedded } from "./embedding.js";
import { choose, photograph, watchDrops } from "./files.js";
import { inForeignFrame, recogniseHost, tellHost } from "./framing.js";
import { counter, offerReturn } from "./hall.js";
import { prompter } from "./prompting.js";
import { Stage } from "./stage.js";
import { ticketFor } from "./ticket.js";
import { upload } from "./upload.js";

const beside = (name) => new URL(name, import.meta.url).href;

const ADDRESS_INTERVAL_MS = 400; // Safari allows 100 changes of address in 30 seconds

let unexported = false; // it outlasts the stage, since the work outlasts the page
addEventListener("beforeunload", (event) => unexported && event.preventDefault());

class LiveStage extends Stage {
  #embedded;
  #prompt;
  #count = counter(this);
  #addressDue = null;
  #hostKnows = null;
  #address = location.pathname;
  #sending = Promise.resolve();

  constructor(parent, page) {
    const [url, ticket] = [beside("socket").replace(/^http/, "ws"), ticketFor(page)];
    super(parent, (stage) => new ConnectionAhead(url, ticket, stage, beside("ahead")));
    this.ticket = ticket;
    if (page) this.root.style.setProperty("--poster", `url("${beside(`${page}.jpg`)}")`);
    if (!page) this.root.classList.add("lobby");
    if (!page) delete this.root.dataset.stage;
    if (page && (inForeignFrame || isEmbedded(this.connection.link))) this.#embedded = embed(this);
    else if (!inForeignFrame) watchDrops(this.root, (files) => this.#send("", files), this.ended);
    this.#prompt = prompter(this, beside("notes.html"));
    this.connection.open();
    // Streamlit's clean-up call can come while the component is still mounted, so the stage watches for itself.
    const watch = setInterval(() => {
      if (this.isAlive()) return;
      clearInterval(watch);
      this.connection.close();
      this.end();
    }, 1000);
  }

  isAlive() {
    return this.root.isConnected && location.pathname === this.#address;
  }

  askForFiles(chooser) {
    this.#send(chooser.slot, chooser.camera ? photograph(this.root) : choose(chooser, this.root));
  }

  draw(frame) {
    super.draw(frame);
    this.connection.heard(frame);
    this.#embedded?.(frame);
    this.#prompt(frame.prompts);
    this.#count(frame);
    unexported = frame.unexported && !frame.go && !inForeignFrame;
    if (frame.go) location.assign(beside(`../${frame.go}`));
    this.#addressDue ??= setTimeout(() => this.#writeAddress(), ADDRESS_INTERVAL_MS);
  }

  preview(rows, controls) {
    this.panels.draw(rows);
    this.controls.draw(controls);
    this.root.dataset.previews = Number(this.root.dataset.previews ?? 0) + 1;
  }

  status(state) {
    if (state === "rest") this.#writeAddress();
    super.status(state);
    if (state === "offline" && !this.root.dataset.frame) this.progress(`The WebSocket at ${new URL(beside("socket")).pathname} does not answer. Trying again…`);
  }

  // One after another, so that the last to be given is the one that stays on screen.
  async #send(slot, coming) {
    try {
      const files = await coming;
      if (!files.length || !this.isAlive() || inForeignFrame) return;
      await (this.#sending = this.#sending.catch(() => {}).then(() => this.#upload(slot, files)));
      this.connection.forgetLines();
      this.connection.request();
    } catch (error) {
      if (error.name !== "AbortError") this.notify(error.message);
    }
  }

  async #upload(slot, files) {
    const [stop, bar] = [new AbortController(), element("progress")];
    const task = element("span", "", `Sending ${files.length > 1 ? `${files.length} files` : files[0][0]}`);
    const box = element("div", "waiting sending", task, bar, button("Cancel", () => stop.abort()));
    this.waiting.after(box);
    try {
      await upload(beside("files"), this.ticket, slot, files, (fraction) => (bar.value = fraction), stop.signal);
    } finally {
      box.remove();
    }
  }

  #writeAddress() {
    clearTimeout(this.#addressDue);
    this.#addressDue = null;
    if (!this.isAlive()) return;
    const [{ page }, { link }] = [this.ticket, this.connection];
    if (page && location.search !== `?${link}`) history.replaceState(history.state, "", `?${link}`);
    if (this.#hostKnows !== link) tellHost(page, (this.#hostKnows = link));
  }
}

export async function mount(parent, page) {
  await recogniseHost(isEmbedded(location.search.slice(1)));
  new LiveStage(parent, page);
  offerReturn();
}
