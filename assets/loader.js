// Streamlit calls this again whenever the data changes; the stage itself is made once.
export default function ({ parentElement, data, setTriggerValue }) {
  const rerun = () => setTriggerValue("lost", true);
  import(new URL(`${data.path}mount.js`, location.href)).then(({ mount }) => mount(parentElement, data, rerun));
}
