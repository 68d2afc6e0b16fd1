// The stage: it draws the frames that Python sends and reports what the visitor does.

import { Connection } from "./connection.js";
import { Controls } from "./controls.js";
import { button, element, setText, whenChanged } from "./dom.js";
import { Panels } from "./panels.js";

const PATIENCE_MS = 500;
const ADDRESS_INTERVAL_MS = 400; // Safari allows 100 changes of address in 30 seconds

class Stage {
  #frames = 0;
  #patience = null;
  #addressDue = null;

  constructor(parent, path) {
    const url = new URL(`${path}socket`, location.href.replace(/^http/, "ws"));
    this.connection = new Connection(url, this);
    this.page = location.pathname;
    const places = { tabs: element("nav", "tabs"), side: element("div", "side stack"), under: element("div", "under") };
    const columns = [element("div", "rows"), element("div", "rows aside")];
    this.controls = new Controls(places, this.connection);
    this.panels = new Panels(...columns, this.connection);
    this.exports = element("div", "choices");
    this.menu = element("details", "export", element("summary", "", "Export"), this.exports);
    this.menu.addEventListener("focusout", ({ relatedTarget }) => {
      if (relatedTarget && !this.menu.contains(relatedTarget)) this.menu.open = false;
    });
    this.copy = button("Copy link", () => this.#copyLink());
    [this.task, this.bar] = [element("span"), element("progress")];
    this.waiting = Object.assign(element("div", "waiting", this.task, this.bar), { hidden: true, role: "status" });
    this.notices = Object.assign(element("div", "notices"), { role: "alert" });
    [this.hint, this.credit] = [element("p", "hint"), element("p", "credit")];
    this.root = element(
      "div",
      "stage",
      element("div", "bar", places.tabs, element("div", "tools", this.copy, this.menu)),
      element("div", "main", element("div", "columns", ...columns), places.under, this.waiting, this.notices),
      places.side,
      element("div", "foot", this.hint, this.credit),
    );
    this.root.dataset.stage = "";
    this.root.addEventListener("pointerdown", ({ target }) => this.menu.contains(target) || (this.menu.open = false));
    parent.append(this.root);
    // Streamlit's clean-up call can come while the component is still mounted, so the stage watches for itself.
    const watch = setInterval(() => {
      if (this.isAlive()) return;
      clearInterval(watch);
      this.connection.close();
      this.panels.draw([]);
    }, 1000);
  }

  isAlive() {
    return this.root.isConnected && location.pathname === this.page;
  }

  draw(frame) {
    this.#stopWaiting();
    this.panels.draw(frame.rows);
    this.controls.draw(frame.controls);
    setText(this.hint, frame.hint);
    setText(this.credit, frame.credit);
    whenChanged(this.exports, frame.exports, () =>
      this.exports.replaceChildren(...frame.exports.map(([key, label]) => button(label, () => this.#export(key)))),
    );
    frame.notices.forEach((text) => this.#notify(text));
    for (const [download, blob] of frame.files) {
      const href = URL.createObjectURL(blob);
      Object.assign(element("a"), { href, download }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    }
    this.#addressDue ??= setTimeout(() => this.#writeAddress(), ADDRESS_INTERVAL_MS);
    this.root.dataset.frame = ++this.#frames;
  }

  status(state) {
    this.root.dataset.state = state;
    if (state === "rest") this.#writeAddress();
    if (state === "offline") this.progress("Lost the server. Reconnecting…");
    if (state !== "offline" && state !== "waiting") return;
    if (state === "waiting") this.progress("Working…");
    this.#patience ??= setTimeout(() => (this.waiting.hidden = false), PATIENCE_MS);
  }

  progress(task, fraction) {
    setText(this.task, task);
    if (fraction) this.bar.value = fraction;
    else this.bar.removeAttribute("value");
  }

  #stopWaiting() {
    clearTimeout(this.#patience);
    this.#patience = null;
    this.waiting.hidden = true;
  }

  #writeAddress() {
    clearTimeout(this.#addressDue);
    this.#addressDue = null;
    const search = `?${this.connection.link}`;
    if (this.isAlive() && location.search !== search) history.replaceState(history.state, "", search);
  }

  #export(key) {
    this.menu.open = false;
    this.connection.send(["press", key]);
  }

  async #copyLink() {
    this.#writeAddress();
    try {
      await navigator.clipboard.writeText(location.href);
      setText(this.copy, "Copied");
      setTimeout(() => setText(this.copy, "Copy link"), 1500);
    } catch {
      // Browsers keep the clipboard from pages served over plain HTTP to other machines.
      this.#notify("The address bar holds the link to this view: copy it from there.");
    }
  }

  #notify(text) {
    if ([...this.notices.children].some((notice) => notice.firstChild.textContent === text)) return;
    const notice = element("div", "notice", element("span", "", text), button("Dismiss", () => notice.remove()));
    this.notices.append(notice);
    if (this.notices.children.length > 4) this.notices.firstChild.remove();
  }
}

export function mount(parent, { path, token }, rerun) {
  parent.stage ??= new Stage(parent, path);
  parent.stage.rerun = rerun;
  parent.stage.connection.use(token);
}
