// The bytes that Python sends: the length of a JSON header, the header, then what it points to.

export function unpack(buffer) {
  const length = new DataView(buffer).getUint32(0, true);
  const blob = ([start, stop]) => buffer.slice(4 + length + start, 4 + length + stop);
  return JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 4, length)), (key, value) => {
    if (key === "$steps") return value.$bytes;
    if (value?.$floats) return new Float32Array(blob(value.$floats));
    if (value?.$steps) return fromSteps(new Uint8Array(blob(value.$steps)), value.unit);
    return value?.$bytes ? new Blob([blob(value.$bytes)]) : value;
  });
}

// The inverse of `in_steps` in squeezing.py.
function fromSteps(bytes, unit) {
  const [count, at] = [bytes.length / 2, [0, 0]];
  return Float32Array.from({ length: count }, (_, index) => {
    const [code, axis] = [bytes[index] + 256 * bytes[count + index], index % 2];
    return code ? (at[axis] += (code >> 1) * (code % 2 ? 1 : -1)) * unit[axis] : NaN;
  });
}

export function inflated(pieces, format = "deflate") {
  return new Response(new Blob(pieces).stream().pipeThrough(new DecompressionStream(format))).arrayBuffer();
}

// The inverse of `changes` in changes.py.
export function withChanges(before, after) {
  if (!after?.$changed) return after;
  if (!Object.keys(after.$changed).length) return before;
  const whole = Array.isArray(before) ? [...before] : { ...before };
  for (const [key, part] of Object.entries(after.$changed)) whole[key] = withChanges(before[key], part);
  return whole;
}

// Every image is decoded before any is shown, so nothing blinks and the panels change together.
export async function withImages(frame) {
  const pictures = frame.rows.flatMap((row) => row.panels).filter((panel) => panel.image);
  await Promise.all(pictures.map(async (panel) => (panel.image = await createImageBitmap(panel.image))));
  return frame;
}
