// One frame to draw, out of recorded ones: their pictures are decoded, and laid over each other by weight.

const KEPT_PIXELS = 30e6;

const panelsOf = (frame) => frame.rows.flatMap((row) => row.panels);

export class Blender {
  #bitmaps = new Map(); // by number, the longest unused first
  #pixels = 0;

  // `source` has frame(number) and image(number), which may be promises.
  constructor(source) {
    this.source = source;
  }

  // `layers` are frames' numbers with their weights, the weightiest first.
  async blend(layers) {
    const frames = await Promise.all(layers.map(([number]) => this.source.frame(number)));
    const mixed = async (panel) => {
      const alike = frames.map((frame, at) => [panelsOf(frame).find(({ key }) => key === panel.key) ?? panel, layers[at][1]]);
      const made = { ...panel, image: null, marks: panel.marks?.map((mark, at) => between(mark, alike.map(([each, weight]) => [each.marks[at], weight]))) };
      if (panel.kind !== "picture") return made;
      const differing = alike.every(([each]) => each.image === panel.image) ? [[panel, 1]] : alike;
      return { ...made, layers: await Promise.all(differing.map(async ([each, weight]) => [await this.#bitmap(each.image), weight])) };
    };
    const rows = await Promise.all(frames[0].rows.map(async (row) => ({ ...row, panels: await Promise.all(row.panels.map(mixed)) })));
    return { ...frames[0], rows, controls: frames[0].controls.map((control) => ({ ...control })) };
  }

  async #bitmap(number) {
    const kept = this.#bitmaps.get(number);
    const bitmap = kept ?? (await createImageBitmap(await this.source.image(number)));
    if (!this.#bitmaps.delete(number)) this.#pixels += bitmap.width * bitmap.height;
    this.#bitmaps.set(number, bitmap);
    for (const [oldest, { width, height }] of this.#bitmaps) {
      if (this.#pixels <= KEPT_PIXELS) break;
      this.#pixels -= width * height;
      this.#bitmaps.delete(oldest);
    }
    return bitmap;
  }
}

function between(mark, weighted) {
  if (weighted.length === 1 || !mark.points || weighted.some(([each]) => each?.points?.length !== mark.points.length)) return mark;
  const total = weighted.reduce((sum, [, weight]) => sum + weight, 0);
  return { ...mark, points: mark.points.map((_, at) => weighted.reduce((sum, [each, weight]) => sum + each.points[at] * weight, 0) / total) };
}
