// A listener's page: the stage shows the speaker's frames, and tells the server only that it has.

import { button, element } from "./dom.js";
import { attendance, rememberHall } from "./hall.js";
import { Stage } from "./stage.js";
import { inflated, unpack, withImages } from "./wire.js";

const [ENDED, FULL] = [1000, 1013];
const hall = location.hash.slice(1);

class Following {
  #socket;
  #failures = 0;
  #drawing = Promise.resolve();

  constructor(stage) {
    this.stage = stage;
  }

  // A listener's zoom stays in their browser.
  send() {}

  point() {}

  sized() {}

  isPending() {
    return false;
  }

  explore() {
    if (this.#socket?.readyState === WebSocket.OPEN) this.#socket.send("where");
    else leaveFor("");
  }

  async open() {
    await attendance(hall); // by which a proxy before several replicas finds the speaker's
    const socket = (this.#socket = new WebSocket(new URL("follow-socket", import.meta.url).href.replace(/^http/, "ws")));
    socket.binaryType = "arraybuffer";
    socket.onopen = () => socket.send(hall);
    socket.onmessage = ({ data }) => {
      if (typeof data === "string") return leaveFor(data);
      // In order, since each leaves out the images of the one before.
      this.#drawing = this.#drawing.then(() => this.#draw(data, socket)).catch(() => socket.close(4000));
    };
    socket.onclose = ({ code, reason }) => (this.#drawing = this.#drawing.then(() => this.#closed(code, reason)));
  }

  async #draw(data, socket) {
    const { header, images, terms } = unpack(data);
    const frame = { ...unpack(await inflated([header])), terms };
    for (const panel of frame.rows.flatMap((row) => row.panels)) panel.image = images[panel.key];
    this.stage.draw(await withImages(frame));
    this.stage.status(frame.rough ? "moving" : "rest");
    this.#failures = 0;
    // A hidden tab has no animation frames, and so is sent nothing more.
    requestAnimationFrame(() => socket.readyState === WebSocket.OPEN && socket.send("seen"));
  }

  #closed(code, reason) {
    if (code === ENDED && reason) return end(reason);
    this.stage.status("offline");
    if (code === FULL) this.stage.progress(reason);
    // At random, so that a whole hall does not come back in the same instant.
    setTimeout(() => this.open(), Math.min(4000, 200 * 2 ** this.#failures++) * (0.5 + Math.random()));
  }
}

function leaveFor(place) {
  rememberHall(hall);
  location.assign(new URL(`../${place}`, import.meta.url));
}

function end(reason) {
  const panel = { kind: "message", key: "hall", title: "", caption: "", share: 1, colour: null, paragraphs: [reason] };
  const rows = [{ share: 1, aside: false, panels: [panel] }];
  stage.draw({ rows, controls: [], exports: [], export_sides: [], notices: [], files: [], keys: {}, presenting: true, heading: "Morphoscope", credit: "", caption: "", hint: "" });
  stage.status("rest");
  live.textContent = "";
  live.className = "";
}

const stage = new Stage(document.body, (made) => new Following(made));
const live = element("span", "live", "Following the speaker");
stage.root.classList.add("following", "presenting");
stage.root.querySelector(".under").inert = true;
stage.menu.before(live, button("Explore", () => stage.connection.explore(), "explore"));
stage.status("waiting");
stage.connection.open();
addEventListener("hashchange", () => location.reload()); // another hall's code was scanned into this tab
