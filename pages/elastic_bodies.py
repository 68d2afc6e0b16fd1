import streamlit as st

from ui.page import method_fold, stage_page
from ui.uploads import file_uploader

with stage_page("elastic-bodies") as visit:
    with st.expander("Your own mesh"):
        st.markdown(
            "An **OBJ** or **PLY** mesh, open or closed. It is stood on the floor, and the sheet is dropped over it."
        )
        file_uploader(visit, "mesh", "A mesh")
    method_fold(r"""
A shape is fixed, up to a rigid motion, by a few quantities of differential geometry. A body's strain energy is how
far those are from their values at rest:

$$
E_\text{curve} = \int \alpha (s - s^0)^2 + \beta (\kappa - \kappa^0)^2 + \gamma (\tau - \tau^0)^2 \, du
$$

$$
E_\text{cloth} = \int \lVert \mathbf G - \mathbf G^0 \rVert_\alpha^2 + \lVert \mathbf B - \mathbf B^0 \rVert_\beta^2
\, d\mathbf u,
\qquad
E_\text{solid} = \int \lVert \mathbf G - \mathbf G^0 \rVert_\alpha^2 \, d\mathbf u
$$

with arc length $s$, curvature $\kappa$, torsion $\tau$, the metric tensor $\mathbf G$ and the curvature tensor
$\mathbf B$. Each sixtieth of a second is one implicit step.

D. Terzopoulos, J. Platt, A. Barr and K. Fleischer, *Elastically deformable models*, SIGGRAPH 1987.
""")
