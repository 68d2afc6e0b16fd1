// Sending files to the stage's route: the length of a JSON manifest, the manifest, then the files.

function put(url, parts, onProgress, signal) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest(); // `fetch` tells no progress
    const fail = (text) => reject(new Error(text));
    request.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
    request.onload = () => {
      if (request.status === 204) return resolve();
      fail(request.status === 422 ? request.responseText : `The server refused the files, with status ${request.status}.`);
    };
    request.onerror = () => fail("The files did not reach the server. Give them again.");
    signal.onabort = () => (request.abort(), reject(signal.reason));
    request.open("PUT", url);
    request.send(new Blob(parts));
  });
}

export async function upload(url, ticket, slot, files, onProgress, signal) {
  const listed = files.map(([name, blob]) => [name, blob.size]);
  const manifest = new TextEncoder().encode(JSON.stringify({ ...ticket, slot, files: listed }));
  const head = [Uint32Array.of(manifest.length), manifest];
  await put(`${url}?ask`, head, () => {}, signal);
  await put(url, [...head, ...files.map(([, blob]) => blob)], onProgress, signal);
}
