// Streamlit may call this again for the same element; the stage itself is made once.
export default function ({ parentElement, data }) {
  import(new URL(`${data.path}mount.js`, location.href)).then(({ mount }) => mount(parentElement, data));
}
