// The ways in which files come: a button, the camera, a drop or a paste. Each gives [name, blob] pairs.

import { button, element } from "./dom.js";

const named = (file) => [file.webkitRelativePath || file.name, file];

export function choose({ several, folder }, parent) {
  parent.querySelector(":scope > input[type=file]")?.remove();
  const input = Object.assign(element("input"), { type: "file", hidden: true, multiple: several, webkitdirectory: folder });
  parent.append(input); // Safari forgets an input that is not in the page
  return new Promise((resolve) => {
    input.onchange = () => resolve([...input.files].map(named));
    input.click();
  });
}

export async function photograph(parent) {
  if (!navigator.mediaDevices) throw new Error("Browsers allow the camera only over HTTPS, or on this computer.");
  const stream = await navigator.mediaDevices.getUserMedia({ video: { width: 1280 } }).catch((error) => {
    throw new Error(`The camera did not start: ${error.message}.`);
  });
  const video = Object.assign(element("video"), { srcObject: stream, autoplay: true, playsInline: true });
  return new Promise((resolve) => {
    const take = button("Take the photo", () => {
      const canvas = Object.assign(element("canvas"), { width: video.videoWidth, height: video.videoHeight });
      canvas.getContext("2d").drawImage(video, 0, 0);
      canvas.toBlob((blob) => (resolve([[`Camera ${new Date().toTimeString().slice(0, 8)}.jpg`, blob]]), dialog.close()), "image/jpeg", 0.95);
    });
    take.disabled = true;
    video.onplaying = () => (take.disabled = false);
    const dialog = element("dialog", "camera", element("div", "stack", video, element("div", "group", take, button("Cancel", () => dialog.close()))));
    dialog.onclose = () => (stream.getTracks().forEach((track) => track.stop()), dialog.remove(), resolve([]));
    parent.append(dialog);
    dialog.showModal();
  });
}

async function filesIn(entry) {
  if (entry.isFile) return [[entry.fullPath.slice(1), await new Promise((...ends) => entry.file(...ends))]];
  const [reader, found] = [entry.createReader(), []];
  // A folder is listed a hundred at a time.
  for (let batch; (batch = await new Promise((...ends) => reader.readEntries(...ends))).length; )
    found.push(...(await Promise.all(batch.map(filesIn))).flat());
  return found;
}

// `take` is given a promise of the files. The whole window listens, or a near miss would leave the page.
export function watchDrops(root, take, signal) {
  let fading;
  const listen = (name, handle) =>
    addEventListener(name, (event) => {
      const transfer = event.dataTransfer ?? event.clipboardData;
      if (!transfer?.types.includes("Files") || (name === "paste" && event.target.closest?.("input, textarea"))) return;
      event.preventDefault();
      handle(transfer);
    }, { signal });
  listen("dragover", () => {
    root.classList.add("dropping");
    clearTimeout(fading);
    fading = setTimeout(() => root.classList.remove("dropping"), 300);
  });
  listen("drop", ({ items }) => {
    const found = [...items].filter((item) => item.kind === "file").map((item) => {
      const entry = item.webkitGetAsEntry();
      return entry?.isDirectory ? filesIn(entry) : [named(item.getAsFile())];
    });
    take(Promise.all(found).then((lists) => lists.flat()));
  });
  listen("paste", ({ files }) => take(Promise.resolve([...files].map(named))));
}
