// Small helpers for keeping elements in step with frames. Text is only ever set as text.

export function element(tag, className = "", ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

export function svg(tag) {
  return document.createElementNS("http://www.w3.org/2000/svg", tag);
}

export function button(label, onClick, className = "") {
  const made = element("button", className, label);
  made.type = "button";
  made.onclick = onClick;
  return made;
}

export function setText(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

// Calls `rebuild` only when `content` differs from the last time for this element.
export function whenChanged(target, content, rebuild) {
  const signature = JSON.stringify(content);
  if (target.signature !== signature) rebuild();
  target.signature = signature;
}

// Puts `children` in order without moving those already in place, which would end a drag or drop the focus.
export function arrange(parent, children) {
  const wanted = new Set(children);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  children.forEach((child, index) => {
    if (parent.children[index] !== child) parent.insertBefore(child, parent.children[index] ?? null);
  });
}

// Keeps one view per key from frame to frame, and disposes of those that a frame no longer asks for.
export class Views {
  #kept = new Map();
  #used = new Set();

  get(key, make) {
    if (!this.#kept.has(key)) this.#kept.set(key, make());
    this.#used.add(key);
    return this.#kept.get(key);
  }

  sweep() {
    for (const [key, view] of this.#kept) {
      if (this.#used.has(key)) continue;
      view.dispose?.();
      this.#kept.delete(key);
    }
    this.#used.clear();
  }
}
