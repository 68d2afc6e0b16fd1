// A modal dialog, whose controls Python declares like any others.

import { Controls } from "./controls.js";
import { element, setText } from "./dom.js";

export class Dialog {
  constructor(connection) {
    const places = { tools: element("div"), picture: element("div", "beside"), side: element("div", "stack") };
    this.controls = new Controls(places, connection);
    this.heading = element("h2");
    const [head, body] = [element("header", "", this.heading, places.tools), element("div", "body", places.side, places.picture)];
    this.root = element("dialog", "", element("div", "", head, body));
    const close = () => connection.send(["press", ":Close"]);
    this.root.onclose = close;
    this.root.addEventListener("pointerdown", ({ target }) => target === this.root && close());
  }

  draw(dialog) {
    const focused = document.activeElement;
    this.controls.draw(dialog?.controls ?? []);
    if (!dialog) return this.root.close();
    setText(this.heading, (this.root.ariaLabel = dialog.heading));
    if (!this.root.open) this.root.showModal();
    // Storing and deleting remove the button that was pressed, and both change the link.
    if (focused !== document.body && document.activeElement === document.body) this.root.querySelector(".copyable button")?.focus();
  }
}
