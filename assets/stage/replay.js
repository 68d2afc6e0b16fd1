// The stage with no server: a show of recorded stops, each state of which has its own address.

import { button, element, setText } from "./dom.js";
import { Packs } from "./packs.js";
import { Recording } from "./recording.js";
import { Stage } from "./stage.js";

const ADDRESS_INTERVAL_MS = 400; // Safari allows 100 changes of address in 30 seconds
const [FORWARD, BACK] = [["ArrowRight", "PageDown"], ["ArrowLeft", "PageUp"]];
const FROM_DISK = "A browser does not read a site's frames from disk. Put the folder on a web host, or serve it with “python -m http.server”.";

const link = (text, href) => Object.assign(element("a", "", text), { href, rel: "noopener" });

class Show {
  #opened = new Map();
  #at = null;
  #recording = null;
  #addressDue = null;

  constructor(described) {
    Object.assign(this, described);
    this.stage = new Stage(document.body, () => this);
    const { root, menu, credit } = this.stage;
    this.loaded = Object.assign(element("progress", "loaded"), { value: 0, ariaLabel: "Frames fetched" });
    [this.needs, this.liveLink] = [element("span"), link("Open this view live ↗", this.live)];
    const fill = button("Full screen", () => (document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen()));
    fill.hidden = !document.fullscreenEnabled;
    menu.before(element("div", "exits", fill, ...(this.home ? [link("All pages", this.home)] : [])));
    credit.after(element("p", "recorded", element("b", "", "A recording. "), this.needs, ...(this.live ? [this.liveLink] : [])));
    root.append(this.loaded);
    root.classList.add("presenting", "replay");
    root.addEventListener("pointerdown", ({ target }) => {
      if (target.closest(".live-only .area:not(.zoomed)")) this.stage.notify(`Handling this picture needs a running Morphoscope${this.live ? ": see the link at the foot" : ""}.`);
    });
    addEventListener("hashchange", () => this.#follow());
    this.#follow();
  }

  point() {}

  sized() {}

  isPending(key) {
    return this.#recording?.isPending(key);
  }

  send(event) {
    const [, key, value] = event;
    if (key === "show:stop") return this.#go(Number(value));
    if (key === "show:Next" || key === "show:Back") return this.#go(this.#at + (key === "show:Next" ? 1 : -1));
    this.#reported(key === "show:Sweep again" ? this.#recording?.sweep() : this.#recording?.send(event));
  }

  #follow() {
    const stated = new URLSearchParams(location.hash.slice(1));
    const at = stated.has("stop") ? Math.trunc(stated.get("stop")) - 1 : this.start;
    stated.delete("stop");
    this.#at = null;
    this.#go(this.stops[at] ? at : this.start, new Map([...stated].map(([key, text]) => [key, text.split("_").map(Number)])));
  }

  #go(at, stated = new Map()) {
    if (!this.stops[at] || at === this.#at) return;
    this.#recording?.stop();
    [this.#at, this.#recording] = [at, null];
    for (const far of this.#opened.keys()) if (Math.abs(far - at) > 1) this.#opened.delete(far);
    this.stage.status("waiting");
    this.stage.progress("Fetching…");
    this.stage.notices.replaceChildren();
    this.loaded.value = 0;
    delete this.stage.root.dataset.loaded;
    this.#reported(this.#arrive(at, stated));
  }

  async #arrive(at, stated) {
    const packs = await this.#open(at);
    if (at !== this.#at || this.#recording) return;
    let begun;
    const recording = (this.#recording = new Recording(packs, (frame) => {
      if (recording !== this.#recording) return;
      this.#draw(frame, begun ? undefined : packs);
      begun ??= this.#reported(this.#fetchAhead(packs, recording));
    }));
    this.terms = (await packs.frame(0)).terms;
    this.stage.panels.draw([]); // a zoom belongs to its stop
    await recording.arrive(stated);
  }

  #open(at) {
    if (!this.#opened.has(at)) {
      this.#opened.set(at, Packs.open(this.folder, this.stops[at].pack));
      this.#opened.get(at).catch(() => this.#opened.delete(at));
    }
    return this.#opened.get(at);
  }

  async #fetchAhead(packs, recording) {
    const isHere = () => recording === this.#recording;
    await packs.loadAll((share) => isHere() && (this.loaded.value = share));
    if (!isHere()) return;
    this.stage.root.dataset.loaded = "";
    if (this.stops[this.#at + 1]) await this.#open(this.#at + 1);
  }

  #draw(frame, isFirst) {
    const { index, player } = this.#recording;
    const [forward, back] = this.stops.length > 1 ? ["show:Next", "show:Back"] : ["step", "back"].map((way) => player && `${player.key}:${way}`);
    const keys = Object.fromEntries([...FORWARD.map((key) => [key, forward]), ...BACK.map((key) => [key, back])]);
    this.stage.draw({ ...frame, keys, hint: index.hint, terms: isFirst && this.terms, controls: [...frame.controls, ...this.#tools(index)] });
    this.stage.status(this.#recording.isRunning ? "moving" : "rest");
    this.liveLink.href = this.live + frame.link;
    this.liveLink.hidden = !frame.link;
    if (isFirst) this.#markWhatIsLive(index);
    this.#addressDue ??= setTimeout(() => this.#writeAddress(), isFirst ? 0 : ADDRESS_INTERVAL_MS);
  }

  #markWhatIsLive({ live_only: keys, dials }) {
    for (const panel of this.stage.root.querySelectorAll("[data-panel]")) panel.classList.toggle("live-only", keys.includes(panel.dataset.panel));
    setText(this.needs, dials.length || keys.length ? "Other settings and your own data need a running Morphoscope. " : "");
  }

  #tools({ sweep }) {
    const row = (label, ...actions) => ({ kind: "actions", key: `show:${actions[0][0]}`, label, place: "tools", choosers: {}, actions: actions.map(([name, isOn]) => [`show:${name}`, name, isOn]) });
    const [at, count] = [this.#at, this.stops.length];
    const options = this.stops.map(({ label }, number) => [`${number}`, `${number + 1}. ${label}`]);
    const stepping = [{ kind: "menu", key: "show:stop", label: "", place: "tools", options, value: `${at}` }, row(`${at + 1} / ${count}`, ["Back", at > 0], ["Next", at + 1 < count])];
    return [...(sweep ? [row("", ["Sweep again", true])] : []), ...(count > 1 ? stepping : [])];
  }

  // What moves by itself is not yet the reader's state, so its address is the stop's own.
  #writeAddress() {
    this.#addressDue = null;
    if (!this.#recording) return;
    const stated = this.#recording.isRunning ? [] : [...this.#recording.stated].map(([key, values]) => [key, values.map((value) => Number(value.toPrecision(6))).join("_")]);
    const hash = `${new URLSearchParams([...(this.stops.length > 1 ? [["stop", this.#at + 1]] : []), ...stated])}`;
    if (hash !== location.hash.slice(1)) history.replaceState(null, "", `#${hash}`);
  }

  async #reported(work) {
    try {
      await work;
    } catch (error) {
      this.#recording?.stop();
      this.stage.waiting.remove();
      this.stage.notify(this.folder && location.protocol === "file:" ? FROM_DISK : `Part of this recording could not be fetched (${error.message}). Try again, or reload the page.`);
    }
  }
}

export function replay() {
  return new Show(JSON.parse(document.getElementById("show").textContent));
}
