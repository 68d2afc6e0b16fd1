// Which recorded frames stand for a position of the dials. A position has one number for each axis of each dial.

const OTHERS_WEIGHT = 3; // moving one dial should seldom shift another

function gap(axis, from, to) {
  const apart = Math.abs(from - to);
  return axis.wraps ? Math.min(apart % 360, 360 - (apart % 360)) / 180 : apart / (axis.high - axis.low || 1);
}

const nearest = (axis, values, to) => values.reduce((best, value, at) => (gap(axis, value, to) < gap(axis, values[best], to) ? at : best), 0);

// Places among `values`, with their weights.
function neighbours(axis, values, to) {
  const above = values.findIndex((value) => value > to);
  if (!axis.blends || above < 1) return [[nearest(axis, values, to), 1]];
  const share = (to - values[above - 1]) / (values[above] - values[above - 1]);
  return [[above - 1, 1 - share], [above, share]].filter(([, weight]) => weight > 1e-3);
}

export class Grid {
  constructor({ dials, blocks }) {
    this.blocks = blocks;
    this.dials = new Map(dials.map((dial) => [dial.key, dial]));
    this.axes = dials.flatMap(({ key, kind, axes }) =>
      axes.map(([start, low, high], at) => ({ key, start, low, high, wraps: kind === "turn" && !at, blends: kind === "disc" })),
    );
    this.start = this.axes.map((axis) => axis.start);
  }

  valuesOf(position, key) {
    return position.filter((_, at) => this.axes[at].key === key);
  }

  moved(position, key, values) {
    const rest = [...values];
    return position.map((value, at) => (this.axes[at].key === key && Number.isFinite(rest[0]) ? rest.shift() : value));
  }

  // The block is the one that is finest for the `held` dials, and leaves the others most nearly where they are.
  find(wanted, held = []) {
    const faults = this.blocks.map((block) => this.#fault(block, wanted, held));
    const { values, frames } = this.blocks[faults.indexOf(Math.min(...faults))];
    const around = this.axes.map((axis, at) => neighbours(axis, values[at], wanted[at]));
    const cells = around.reduce(
      (sofar, places, at) => sofar.flatMap(([cell, weight]) => places.map(([place, share]) => [cell * values[at].length + place, weight * share])),
      [[0, 1]],
    );
    return {
      values,
      position: around.map((places, at) => (places[1] ? wanted[at] : values[at][places[0][0]])),
      layers: cells.map(([cell, weight]) => [frames[cell], weight]).sort((a, b) => b[1] - a[1]),
    };
  }

  #fault({ values }, wanted, held) {
    const shifts = this.axes.map((axis, at) => {
      const shift = gap(axis, values[at][nearest(axis, values[at], wanted[at])], wanted[at]);
      return held.includes(axis.key) ? 0 : shift * OTHERS_WEIGHT * (axis.blends && values[at].length > 1 ? 0.1 : 1);
    });
    const coarseness = held.map((key) => {
      const counts = this.valuesOf(values, key).map((each) => each.length);
      const count = counts.reduce((product, each) => product * each);
      return count > 1 ? 0.5 / count ** (1 / counts.length) : 100;
    });
    return [...shifts, ...coarseness].reduce((sum, each) => sum + each, 0);
  }
}
