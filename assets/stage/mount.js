// The stage inside a Streamlit page: it talks to the server, and keeps the view in the address bar.

import { Connection } from "./connection.js";
import { Stage } from "./stage.js";

const ADDRESS_INTERVAL_MS = 400; // Safari allows 100 changes of address in 30 seconds

class LiveStage extends Stage {
  #addressDue = null;
  #page = location.pathname;

  constructor(parent, path) {
    const url = new URL(`${path}socket`, location.href.replace(/^http/, "ws"));
    super(parent, (stage) => new Connection(url, stage));
    // Streamlit's clean-up call can come while the component is still mounted, so the stage watches for itself.
    const watch = setInterval(() => {
      if (this.isAlive()) return;
      clearInterval(watch);
      this.connection.close();
      this.end();
    }, 1000);
  }

  isAlive() {
    return this.root.isConnected && location.pathname === this.#page;
  }

  draw(frame) {
    super.draw(frame);
    this.#addressDue ??= setTimeout(() => this.#writeAddress(), ADDRESS_INTERVAL_MS);
  }

  status(state) {
    if (state === "rest") this.#writeAddress();
    super.status(state);
  }

  #writeAddress() {
    clearTimeout(this.#addressDue);
    this.#addressDue = null;
    const search = `?${this.connection.link}`;
    if (this.isAlive() && location.search !== search) history.replaceState(history.state, "", search);
  }
}

export function mount(parent, { path, token }, rerun) {
  parent.stage ??= new LiveStage(parent, path);
  parent.stage.rerun = rerun;
  parent.stage.connection.use(token);
}
