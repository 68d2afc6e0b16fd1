import json

import streamlit as st

from engine.formats.files import NamedFile
from ui.page import method_fold, stage_page
from ui.uploads import file_uploader, files_uploader, uploaded

with stage_page("tensortextures") as visit:
    with st.expander("Your own material or mesh"):
        measured, made = st.columns(2, gap="large")
        with measured:
            st.markdown(
                "A **Bonn UBO2003 zip**, photographs from one view with their **`.lp` file** (loose or zipped), "
                "or a **model** saved here or by `morphoscope compress`."
            )
            files_uploader(visit, "material", "A measured material")
            file_uploader(visit, "mesh", "A mesh with texture coordinates: OBJ or GLB")
        with made:
            st.markdown("Or have a material ray-traced from a **height map**, in which white is high.")
            st.file_uploader("The height map", key="upload-height")
            st.file_uploader("A colour image of the same area, if you have one", key="upload-colour")
            depth = st.slider("Depth, as a share of the width", 0.01, 0.25, 0.04)
            shine = st.slider("Shine", 0.0, 1.0, 0.3)
            if st.button("Make the material", disabled=not uploaded("height")):
                numbers = NamedFile("Depth and shine", json.dumps([depth, shine]).encode())
                visit.upload("relief", [*uploaded("height"), *uploaded("colour"), numbers])
    method_fold(r"""
A **bidirectional texture function** (BTF) gives a material's colour at each texel for each view and light,
$f(x, y, \theta_v, \phi_v, \theta_i, \phi_i)$. It holds what one colour image cannot: shadows, occlusion, glints and
light that bounces or scatters. Its images form a tensor, and the N-mode SVD reduces view and light separately:

$$
\mathcal D \approx \mathcal T \times_1 \mathbf U_\text{views} \times_2 \mathbf U_\text{lights}, \qquad
\mathbf d = \mathcal T \times_1 \mathbf v \times_2 \mathbf l
$$

The vectors $\mathbf v$ and $\mathbf l$ are interpolated between the rows of the two matrices. On a curved shape every
pixel has its own view and light, in the frame of the surface there. PCA treats each pair of directions as one sample,
so it has one rank where the TensorTexture has two. Storage counts 4 bytes a number.

K. Dana, B. van Ginneken, S. Nayar and J. Koenderink, *Reflectance and texture of real-world surfaces*, 1999.
M. A. O. Vasilescu and D. Terzopoulos, *TensorTextures: multilinear image-based rendering*, SIGGRAPH 2004.
""")
