// The stage: it draws the frames that it is given and reports what the visitor does.

import { Controls } from "./controls.js";
import { Dialog } from "./dialog.js";
import { button, element, setText, whenChanged } from "./dom.js";
import { Panels } from "./panels.js";
import { learnTerms, setWords, watchWords } from "./words.js";

const [NOTICED_MS, PATIENCE_MS] = [150, 500]; // until a thin line shows that work is under way, and then a box says what

export class Stage {
  #frames = 0;
  #patience = null;
  #keys = {};
  #byPointer = false;
  #life = new AbortController();

  // `connect` is given the stage, and returns what takes its events: the server, or a recording.
  constructor(parent, connect) {
    this.ended = this.#life.signal;
    this.connection = connect(this);
    const places = {
      tabs: element("nav", "tabs"),
      tools: element("div", "tools"),
      side: element("div", "side stack"),
      under: element("div", "under"),
      steps: element("nav", "steps"),
    };
    const columns = [element("div", "rows"), element("div", "rows aside")];
    this.controls = new Controls(places, this.connection);
    this.panels = new Panels(...columns, this.connection);
    this.dialog = new Dialog(this.connection);
    this.exports = element("div", "choices");
    this.side = Object.assign(element("select"), { ariaLabel: "The size of pictures and films" });
    this.menu = element("details", "export", element("summary", "", "Export"), this.exports);
    this.menu.addEventListener("focusout", ({ relatedTarget }) => {
      if (relatedTarget && !this.menu.contains(relatedTarget)) this.menu.open = false;
    });
    [this.task, this.bar] = [element("span"), element("progress")];
    this.waiting = Object.assign(element("div", "waiting", this.task, this.bar), { hidden: true, role: "status" });
    this.notices = Object.assign(element("div", "notices"), { role: "alert" });
    this.main = element("div", "main", places.steps, element("div", "columns", ...columns), places.under, this.waiting, this.notices);
    [this.heading, this.caption] = [element("p", "heading"), element("p", "caption")];
    [this.hint, this.credit] = [element("p", "hint"), element("p", "credit")];
    this.root = element(
      "div",
      "stage",
      element("div", "bar", this.heading, places.tabs, element("div", "tools", places.tools, this.menu)),
      this.main,
      places.side,
      element("div", "foot", this.caption, this.hint, this.credit),
      this.dialog.root,
    );
    this.root.dataset.stage = "";
    this.root.addEventListener("pointerdown", ({ target }) => {
      this.#byPointer = true;
      if (!this.menu.contains(target)) this.menu.open = false;
    });
    this.root.addEventListener("click", (event) => this.#afterClick(event));
    // A menu that kept the focus would take the clicker's keys for its own.
    this.root.addEventListener("change", ({ target }) => this.#byPointer && this.#isPresenting() && target.matches("select") && target.blur());
    addEventListener("keydown", (event) => this.#pressKey(event), { capture: true, signal: this.ended });
    watchWords(this.root);
    parent.append(this.root);
    parent.stage = this;
  }

  end() {
    this.#life.abort();
    this.panels.draw([]);
  }

  draw(frame) {
    this.#stopWaiting();
    if (frame.terms) learnTerms(frame.terms);
    this.#keys = frame.keys;
    if (this.#isPresenting() && !frame.presenting && document.fullscreenElement) document.exitFullscreen();
    this.root.classList.toggle("presenting", frame.presenting);
    this.panels.draw(frame.rows);
    this.controls.draw(frame.controls);
    this.dialog.draw(frame.dialog);
    // A modal dialog covers everything else.
    const front = frame.dialog ? this.dialog.root : this.main;
    if (this.notices.parentNode !== front) front.append(this.waiting, this.notices);
    for (const part of ["heading", "credit"]) setText(this[part], frame[part]);
    for (const part of ["caption", "hint"]) setWords(this[part], frame[part]);
    whenChanged(this.exports, frame.exports, () => this.#listExports(frame));
    if (frame.clears) this.notices.replaceChildren();
    frame.notices.forEach((text) => this.notify(text));
    for (const [download, blob] of frame.files) {
      const href = URL.createObjectURL(blob);
      Object.assign(element("a"), { href, download }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    }
    this.root.dataset.frame = ++this.#frames;
  }

  measure() {
    this.panels.measure();
  }

  status(state) {
    this.root.dataset.state = state;
    if (state === "offline") this.progress("Lost the server. Reconnecting…");
    if (state !== "offline" && state !== "waiting") return;
    if (state === "waiting") this.progress("Working…");
    this.#patience ??= setTimeout(() => {
      this.root.classList.add("busy");
      this.#patience = setTimeout(() => (this.waiting.hidden = false), PATIENCE_MS - NOTICED_MS);
    }, NOTICED_MS);
  }

  progress(task, fraction) {
    setText(this.task, task);
    if (fraction) this.bar.value = fraction;
    else this.bar.removeAttribute("value");
  }

  #isPresenting() {
    return this.root.classList.contains("presenting");
  }

  #afterClick({ target, detail }) {
    // Browsers grant the full screen only during the click itself.
    if (target.dataset.press === ":Present") document.documentElement.requestFullscreen?.().catch(() => {});
    // After the mouse has used a control, the clicker's arrows must still turn the page.
    if (detail && this.#isPresenting() && !target.closest("dialog, select")) document.activeElement.blur();
  }

  #pressKey(event) {
    if (event.key === "Tab") this.#byPointer = false;
    const key = this.#keys[(event.ctrlKey || event.metaKey ? "Control+" : "") + event.key];
    if (!key || event.altKey || this.root.querySelector("dialog[open]") || event.target.closest("textarea, input[type=text]")) return;
    if (!event.ctrlKey && !event.metaKey && event.target.closest("select")) return;
    if (event.key.startsWith("Arrow") && event.target.closest("input, [role=application]")) return;
    event.preventDefault();
    this.connection.send(["press", key]);
  }

  #stopWaiting() {
    clearTimeout(this.#patience);
    this.#patience = null;
    this.waiting.hidden = true;
    this.root.classList.remove("busy");
  }

  #listExports({ exports, export_sides: sides }) {
    if (!this.side.length) this.side.append(new Option("Automatic", ""), ...sides.map((side) => new Option(`${side} pixels long`, side)));
    const entry = ([key, label, sized]) =>
      button(label, () => {
        this.menu.open = false;
        this.connection.send(["press", key, ...(sized && this.side.value ? [Number(this.side.value)] : [])]);
      });
    const [sized, others] = [true, false].map((wanted) => exports.filter((each) => each[2] === wanted).map(entry));
    this.exports.replaceChildren(...others, ...(sized.length ? [element("label", "", "Size", this.side)] : []), ...sized);
  }

  notify(text) {
    if ([...this.notices.children].some((notice) => notice.firstChild.textContent === text)) return;
    const notice = element("div", "notice", element("span", "", text), button("Dismiss", () => notice.remove()));
    this.notices.append(notice);
    if (this.notices.children.length > 4) this.notices.firstChild.remove();
  }
}
