// Texts that Python leaves with this browser: the visitor's tour, and the keys to their stored scenes.

const NAMES = ["tour", "stored"];

// Where the browser forbids storage, the texts last as long as the page.
export function storage(kind = "localStorage") {
  try {
    return window[kind];
  } catch {
    return null;
  }
}

export function keptEvents() {
  return storage() ? NAMES.map((name) => ["kept", name, storage().getItem(`morphoscope.${name}`) ?? ""]) : [];
}

export function keep(texts) {
  for (const [name, text] of Object.entries(texts)) storage()?.setItem(`morphoscope.${name}`, text);
}
