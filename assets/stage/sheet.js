// A table to type in. An edit is reported when the cell is left; the header is row -1.

import { element, whenChanged } from "./dom.js";

export function sheet({ key }, connection) {
  const grid = element("table");
  const cell = (row, column, label) => {
    if (!column) return element(row < 0 ? "th" : "td");
    const field = Object.assign(element("input"), { type: "text", maxLength: 200, spellcheck: false, ariaLabel: label });
    field.onchange = () => connection.send(["edit", key, row, column, field.value.replace(/[\p{C}\p{Z}]/gu, " ")]);
    field.onkeydown = (event) => event.key === "Enter" && (field.blur(), field.closest("tr").nextSibling?.children[column].firstChild.focus());
    return element(row < 0 ? "th" : "td", "", field);
  };
  const update = ({ header, rows }) => {
    const lines = [[-1, header], ...Object.entries(rows).map(([row, cells]) => [Number(row), cells])];
    whenChanged(grid, lines.map(([row, cells]) => [row, cells.length]), () =>
      grid.replaceChildren(
        ...lines.map(([row, cells]) => element("tr", "", ...cells.map((_, column) => cell(row, column, `${cells[0]}, column ${column}`)))),
      ),
    );
    lines.forEach(([, cells], line) =>
      cells.forEach((text, column) => {
        const place = grid.children[line].children[column];
        if (!column) place.textContent = text;
        else if (document.activeElement !== place.firstChild && !connection.isPending(key)) place.firstChild.value = text;
      }),
    );
  };
  return { root: element("div", "sheet typed", grid), update };
}
