// A Plotly 3D view that keeps its camera, and reports it for the link.

import { button, element } from "./dom.js";

const CAMERA_PARTS = ["eye", "center", "up"];
let loading;

function loadPlotly() {
  return window.Plotly ?? (loading ??= new Promise((onload) => {
    const src = new URL("plotly.min.js", import.meta.url);
    document.head.append(Object.assign(element("script"), { src, onload }));
  }));
}

function layout(panel, style, resets) {
  const part = (index) => Object.fromEntries([..."xyz"].map((axis, offset) => [axis, panel.camera[3 * index + offset]]));
  const axis = (text) => ({
    title: { text },
    showticklabels: false,
    showspikes: false,
    gridcolor: "#8886",
    zerolinecolor: "#888",
  });
  const [xaxis, yaxis, zaxis] = [0, 1, 2].map((index) => axis(panel.axes[index]));
  const camera = Object.fromEntries(CAMERA_PARTS.map((name, index) => [name, part(index)]));
  return {
    scene: { camera, xaxis, yaxis, zaxis, aspectmode: "cube" },
    margin: { l: 0, r: 0, t: 0, b: 0 },
    paper_bgcolor: "rgba(0,0,0,0)",
    font: { color: style.color, family: style.fontFamily },
    showlegend: false,
    uirevision: `kept ${resets}`, // Plotly keeps its own camera until this changes
  };
}

// A colour arrives as the name of a role.
function coloured(trace, plot) {
  const role = trace.meta;
  if (role) {
    const sample = plot.appendChild(element("span", role));
    (trace.marker ?? trace.line).color = getComputedStyle(sample).color;
    sample.remove();
  }
  return trace;
}

export function space({ key }, connection) {
  const plot = element("div", "plot");
  const home = Object.assign(button("Reset", reset, "home"), { hidden: true, title: "Reset the view" });
  const root = element("div", "solid", plot, element("div", "zoom away", home));
  const resizing = new ResizeObserver(() => plot.data && plot.offsetParent && Plotly.Plots.resize(plot));
  resizing.observe(plot);
  let [latest, resets] = [null, 0];

  function reset() {
    resets += 1;
    connection.send(["press", `${key}:home`]);
  }

  function reportCamera({ "scene.camera": camera }) {
    if (!camera) return;
    const numbers = CAMERA_PARTS.flatMap((name) => [..."xyz"].map((axis) => camera[name][axis].toFixed(3)));
    connection.send(["change", key, numbers.join("_")]);
  }

  async function update(panel) {
    latest = panel;
    home.hidden = !panel.turned;
    await loadPlotly();
    // Plotly takes the page for a while, so the rest of the frame is shown first, and stale frames are skipped.
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    if (!root.isConnected || panel !== latest) return;
    const [first, traces] = [!plot.data, panel.traces.map((trace) => coloured(trace, plot))];
    await Plotly.react(plot, traces, layout(panel, getComputedStyle(root), resets), { displayModeBar: false });
    if (first) plot.on("plotly_relayout", reportCamera);
  }

  function dispose() {
    resizing.disconnect();
    window.Plotly?.purge(plot);
  }
  return { root, update, dispose };
}
