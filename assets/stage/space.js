// A Plotly 3D view that keeps its camera, and reports it for the link.

import { element } from "./dom.js";

const CAMERA_PARTS = ["eye", "center", "up"];
let loading;

function loadPlotly() {
  return (loading ??= new Promise((onload) => {
    const src = new URL("plotly.min.js", import.meta.url);
    document.head.append(Object.assign(element("script"), { src, onload }));
  }));
}

function layout(panel, style) {
  const part = (index) => Object.fromEntries([..."xyz"].map((axis, offset) => [axis, panel.camera[3 * index + offset]]));
  const axis = (text) => ({
    visible: Boolean(text),
    title: { text },
    showticklabels: false,
    showspikes: false,
    gridcolor: "#8886",
    zerolinecolor: "#888",
  });
  const [xaxis, yaxis, zaxis] = [0, 1, 2].map((index) => axis(panel.axes[index]));
  const camera = Object.fromEntries(CAMERA_PARTS.map((name, index) => [name, part(index)]));
  return {
    scene: { camera, xaxis, yaxis, zaxis, aspectmode: panel.axes.length ? "cube" : "data" },
    margin: { l: 0, r: 0, t: 0, b: 0 },
    paper_bgcolor: "rgba(0,0,0,0)",
    font: { color: style.color, family: style.fontFamily },
    showlegend: false,
    uirevision: "kept",
  };
}

export function space({ key }, connection) {
  const root = element("div", "area handled");
  const resizing = new ResizeObserver(() => root.data && root.offsetParent && Plotly.Plots.resize(root));
  resizing.observe(root);

  function reportCamera({ "scene.camera": camera }) {
    if (!camera) return;
    const numbers = CAMERA_PARTS.flatMap((name) => [..."xyz"].map((axis) => camera[name][axis].toFixed(3)));
    connection.send(["change", key, numbers.join("_")]);
  }

  async function update(panel) {
    await loadPlotly();
    if (!root.isConnected) return;
    const first = !root.data;
    await Plotly.react(root, panel.traces, layout(panel, getComputedStyle(root)), { displayModeBar: false });
    if (first) root.on("plotly_relayout", reportCamera);
  }

  function dispose() {
    resizing.disconnect();
    window.Plotly?.purge(root);
  }
  return { root, update, dispose };
}
