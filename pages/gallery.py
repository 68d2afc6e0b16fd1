import streamlit as st

from ui.contents import PAGES

st.title("Morphoscope", anchor=False)
st.markdown(
    "See, handle and apply the multilinear and deformable models of vision and graphics. "
    "Every page opens on an example, follows your hand, and takes your own data."
)
with st.container(key="gallery"):
    for entry in PAGES.values():
        with st.container(border=True, key=f"card-{entry.path}"):
            st.image(entry.picture, width="stretch")
            st.page_link(entry.script, label=entry.title)
            st.markdown(entry.sentence)
st.caption("Each page says whether its data is measured or synthetic, and whose it is.")
