// A hall on the ordinary pages: the speaker's count of listeners, and a listener's way back.

import { element } from "./dom.js";
import { storage } from "./kept.js";

const KEY = "morphoscope.hall";
const [COUNT_MS, LASTS_MS] = [2000, 15_000];

// Null once the hall has ended, and undefined while the server does not answer.
export function attendance(hall) {
  const asking = fetch(new URL("attendance", import.meta.url), { headers: { "Morphoscope-Hall": hall } });
  return asking.then((answer) => answer.json()).catch(() => undefined);
}

export function rememberHall(hall) {
  if (/^[\da-f]+$/.test(hall)) storage("sessionStorage")?.setItem(KEY, hall);
}

// The button belongs to the document, and so stays from page to page.
export async function offerReturn() {
  const hall = storage("sessionStorage")?.getItem(KEY);
  if (!hall || document.querySelector(".to-the-speaker")) return;
  const link = Object.assign(element("a", "to-the-speaker", "Back to the speaker"), { hidden: true });
  link.href = new URL(`follow.html#${hall}`, import.meta.url);
  document.body.append(link);
  while ((await attendance(hall)) !== null) {
    link.hidden = false;
    await new Promise((resolve) => setTimeout(resolve, LASTS_MS));
  }
  storage("sessionStorage").removeItem(KEY);
  link.remove();
}

// Gives the function to call with each frame. A stage at rest gets no frames, so it asks for the count alone.
export function counter(stage) {
  let shown = null;
  const timer = setInterval(async () => {
    const frame = shown;
    const hall = frame?.controls.find((control) => control.hall);
    if (!hall || stage.root.dataset.state !== "rest") return;
    const label = await attendance(hall.hall);
    if (frame !== shown || stage.root.dataset.state !== "rest" || label === undefined || label === hall.label) return;
    if (label === null) return stage.connection.request();
    for (const control of [...frame.controls, ...(frame.dialog?.controls ?? [])]) if (control.key === hall.key) control.label = label;
    stage.controls.draw(frame.controls);
    stage.dialog.draw(frame.dialog);
  }, COUNT_MS);
  stage.ended.addEventListener("abort", () => clearInterval(timer));
  return (frame) => (shown = frame);
}
