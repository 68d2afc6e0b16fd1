import streamlit as st

from engine.formats.files import NamedFile
from ui.page import method_fold, stage_page
from ui.uploads import copy_uploaders, file_uploader, files_uploader

with stage_page("morphable-faces") as visit:

    def take_snapshot() -> None:
        if snapshot := st.session_state["snapshot"]:
            visit.upload("photo", [NamedFile("camera.jpg", snapshot.getvalue())])

    with st.expander("Your own photos or model"):
        st.markdown("Your files stay private unless you share them.")
        photos, model = st.columns(2, gap="large")
        with photos:
            file_uploader(visit, "photo", "A photo of a face")
            files_uploader(
                visit, "photos", "Or several: of one person to fit together, or of people to compare"
            )
            # The browser asks for the camera as soon as this widget appears.
            if st.toggle("Use the camera"):
                st.camera_input("Take a photo", key="snapshot", on_change=take_snapshot)
        with model:
            label = "A model: OBJ or PLY meshes in correspondence, a Basel Face Model .h5, or one saved here"
            files_uploader(visit, "model", label)
            copy_uploaders(visit, "ict_facekit", "imm_faces")
    method_fold(r"""
A **morphable model** is a linear space of 3D shapes and colours, learned from heads in correspondence:

$$
\mathbf S = \bar{\mathbf S} + \sum_i \alpha_i \mathbf S_i + \sum_j e_j \mathbf E_j, \qquad
\mathbf T = \bar{\mathbf T} + \sum_i \beta_i \mathbf T_i
$$

An active appearance model finds 68 landmarks, which give a first pose, identity and expression. Then **analysis by
synthesis** renders the face and minimises, over shape, colour, pose and light, from coarse to fine,

$$
E = \sum_{x, y} \rho\big(I_\text{model}(x, y) - I(x, y)\big) + E_\text{landmarks} + \sum_i \alpha_i^2 + \sum_i \beta_i^2
$$

with a robust loss $\rho$ and coefficients in standard deviations. The texture comes from the photo where it is seen,
and from the other side of the face or the model elsewhere.

V. Blanz and T. Vetter, *A morphable model for the synthesis of 3D faces*, SIGGRAPH 1999, and *Face recognition based
on fitting a 3D morphable model*, 2003.
""")
