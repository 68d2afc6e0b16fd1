// Pictures and charts: an optional image, marks over it, ticks around it.

import { element, setText, svg, whenChanged } from "./dom.js";
import { joinLook } from "./look.js";
import { trackHover, trackKeys, trackPointer } from "./pointer.js";
import { zooming } from "./zooming.js";

const SQUARES_FROM = 6; // screen pixels to one of the data

function pathData(mark, across, down) {
  const parts = [];
  let pen = "M";
  for (let index = 0; index < mark.points.length; index += 2) {
    const [x, y] = [across(mark.points[index]), down(mark.points[index + 1])];
    if (!Number.isFinite(x + y)) pen = "M";
    else if (mark.kind === "dots") parts.push(`M${x.toFixed(3)} ${y.toFixed(3)}h0`);
    else {
      parts.push(`${pen}${x.toFixed(3)} ${y.toFixed(3)}`);
      pen = "L";
    }
  }
  return parts.join("");
}

function placed(className, text, style) {
  const made = element("span", className, text);
  Object.assign(made.style, style);
  return made;
}

const inSight = (percent) => percent >= -0.01 && percent <= 100.01;

export function plane({ key, kind }, connection) {
  const canvas = element("canvas");
  const marks = svg("svg");
  marks.setAttribute("viewBox", "0 0 100 100");
  marks.setAttribute("preserveAspectRatio", "none");
  const [labels, ticks, value, bar] = [element("div"), element("div"), element("span", "value"), element("span", "scale")];
  const glass = kind === "picture" ? [element("div", "glass", canvas, bar)] : [];
  const area = element("div", "area", ...glass, ticks, marks, labels, value);
  let [shown, look, due, painted, live] = [null, null, null, null, null];
  let [width, height] = [1, 1]; // of the area, kept since asking for them makes the browser lay out the page

  // How much wider and higher than the picture the area is, where that has a shape of its own.
  const room = () => {
    const wider = shown.sight?.fills ? width / height / shape() : 1;
    return [Math.max(wider, 1), Math.max(1 / wider, 1)];
  };
  const shape = () => Math.abs((shown.x_range[1] - shown.x_range[0]) / (shown.y_range[1] - shown.y_range[0])) * (shown.aspect ?? 1);
  const offsets = (at) => room().map((share, axis) => (at[axis] - 0.5) * share);
  const place = (...at) => {
    const [[left, right], [bottom, top]] = [shown.x_range, shown.y_range];
    const [x, y] = look ? offsets(at).map((offset, axis) => [look.x, look.y][axis] + offset / look.zoom) : at;
    return [left + x * (right - left), top + y * (bottom - top)];
  };

  const zoom = kind === "chart" ? null : zooming(area, {
    move: (from, to, factor) => look?.move(offsets(from), offsets(to), factor),
    reset() {
      look?.reset();
      if (shown.turned) connection.send(["press", `${key}:home`]);
    },
    scroll: (step) => shown.scrolls && !connection.send(["scroll", key, step], true),
    isHandled: () => shown.handled,
  });
  if (zoom) area.append(zoom.root);

  const report = (phase, x, y) => {
    const pixel = Math.abs(place(1, 0)[0] - place(0, 0)[0]) / area.clientWidth;
    if (shown.handled) connection.send([phase, key, ...place(x, y), pixel], phase !== "up");
  };
  trackPointer(area, report, zoom?.hasThePointer);
  trackKeys(area, report, () => shown.handled);
  trackHover(area, (at) => {
    if (!at || !shown.reads) setText(value, "");
    connection.point(at && shown.reads ? { at: [key, ...place(...at)], show: (text) => setText(value, text) } : null);
  });

  function measure() {
    if (kind !== "picture" || !area.clientWidth || !area.clientHeight) return;
    const before = `${[width, height]}`;
    [width, height] = [area.clientWidth, area.clientHeight];
    connection.sized(key, [height, width].map((side) => Math.round(side * devicePixelRatio)), shown.sharpens);
    if (before !== `${[width, height]}`) draw();
  }
  const resizing = new ResizeObserver(() => shown && measure());
  resizing.observe(area);

  function drawMarks(across, down, seen) {
    const paths = shown.marks.filter((mark) => mark.points);
    while (marks.children.length > paths.length) marks.lastChild.remove();
    paths.forEach((mark, index) => {
      const path = marks.children[index] ?? marks.appendChild(svg("path"));
      const [view, last] = [`${mark.kind}${seen}`, path.drawn];
      const isSame = last?.view === view && last.points.length === mark.points.length && mark.points.every((at, place) => Object.is(at, last.points[place]));
      if (!isSame) path.setAttribute("d", pathData(mark, across, down));
      path.drawn = { view, points: mark.points };
      const attributes = {
        class: `${mark.colour}${mark.dashed ? " dashed" : ""}`,
        style: `--width: ${mark.width}px`,
        "fill-opacity": `${mark.fill ?? 0}`,
      };
      for (const [name, value] of Object.entries(attributes)) {
        if (path.getAttribute(name) !== value) path.setAttribute(name, value);
      }
    });
    const texts = shown.marks.filter(({ points, x, y }) => !points && (!look || (inSight(across(x)) && inSight(down(y)))));
    whenChanged(labels, [texts, seen], () =>
      labels.replaceChildren(
        ...texts.map(({ x, y, text, colour }) =>
          placed(`label ${colour}`, text, { left: `${across(x)}%`, top: `${down(y)}%` }),
        ),
      ),
    );
    whenChanged(ticks, [shown.x_ticks, shown.y_ticks, seen], () =>
      ticks.replaceChildren(
        ...shown.x_ticks.filter(([x]) => inSight(across(x))).map(([x, text]) => placed("tick x", text, { left: `${across(x)}%` })),
        ...shown.y_ticks.filter(([y]) => inSight(down(y))).map(([y, text]) => placed("tick y", text, { top: `${down(y)}%` })),
      ),
    );
  }

  function placeImage(across, down) {
    const [left, top, right, bottom] = shown.covers.map((edge, at) => (at % 2 ? down : across)(edge));
    const isCoarse = !shown.rendered && look?.zoom > 1 && (right - left) * width > 100 * SQUARES_FROM * canvas.width;
    const style = { left: `${left}%`, top: `${top}%`, width: `${right - left}%`, height: `${bottom - top}%`, imageRendering: isCoarse ? "pixelated" : "" };
    whenChanged(canvas, style, () => Object.assign(canvas.style, style));
    const [length, text] = shown.bar ?? [0, ""];
    setText(bar, text);
    if (length) bar.style.width = `${across(length) - across(0)}%`;
  }

  function draw() {
    cancelAnimationFrame(due);
    due = null;
    const seen = [place(0, 0), place(1, 1)];
    const [across, down] = [0, 1].map((axis) => (at) => (100 * (at - seen[0][axis])) / (seen[1][axis] - seen[0][axis]));
    if (kind === "picture") placeImage(across, down);
    drawMarks(across, down, seen);
    if (look) zoom.show(look, shown.turned);
  }
  const drawSoon = () => (due ??= requestAnimationFrame(draw));

  // Each layer is a bitmap with its weight in the mean.
  function paint(layers) {
    if (layers.length === 1 && layers[0][0] === painted) return;
    painted = layers.length === 1 ? layers[0][0] : null;
    const { width, height } = layers[0][0];
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    const context = canvas.getContext("2d", { alpha: false });
    let total = 0;
    for (const [bitmap, weight] of layers) {
      context.globalAlpha = weight / (total += weight);
      context.drawImage(bitmap, 0, 0, width, height);
    }
  }

  function update(panel, figure) {
    shown = panel;
    if (look?.setting !== panel.sight?.setting) {
      look?.leave(drawSoon);
      look = panel.sight && joinLook(panel.sight.setting, connection, drawSoon);
    }
    look?.hear(panel.sight);
    // A live frame leaves out an image that has not changed, even if recorded ones have been shown since.
    if (panel.image && panel.image !== live) live?.close();
    live = panel.image ?? live;
    if (panel.layers || live) paint(panel.layers ?? [[live, 1]]);
    const longest = Math.max(0, ...panel.y_ticks.map(([, text]) => text.length));
    whenChanged(area, [longest, panel.x_ticks.length, shape(), panel.handled, panel.title, panel.sight?.fills], () => {
      figure.style.setProperty("--left", `${longest ? 0.6 + 0.42 * longest : 0}em`);
      figure.style.setProperty("--below", `${panel.x_ticks.length ? 1.4 : 0}em`);
      figure.style.setProperty("--aspect", shape());
      figure.classList.toggle("filling", Boolean(panel.sight?.fills));
      area.classList.toggle("handled", panel.handled);
      area.tabIndex = panel.handled || look ? 0 : -1;
      area.role = panel.handled ? "application" : "img";
      area.ariaLabel =
        panel.title + (panel.handled ? ". Arrows move, Space holds and lets go, Enter clicks." : ".") + (look ? " Plus and minus zoom." : "");
    });
    draw();
  }

  function dispose() {
    cancelAnimationFrame(due);
    resizing.disconnect();
    live?.close();
    look?.leave(drawSoon);
    zoom?.dispose();
  }
  return { root: area, update, measure, dispose };
}
