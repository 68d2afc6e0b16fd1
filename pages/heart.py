from morphoscope.page import method_fold, stage_page

with stage_page("heart"):
    method_fold(r"""
From your click, the cavity's outline is followed through the phases and from slice to slice. A deformable surface
$\mathbf s(u, v, t)$, a tube closed at the apex, is tied to those outlines by springs $\mathbf f$. It has the energy of
a membrane and a thin plate, and each phase starts from where the last came to rest:

$$
E = \tfrac12 \iint w_1 \big(|\mathbf s_u|^2 + |\mathbf s_v|^2\big)
+ w_2 \big(|\mathbf s_{uu}|^2 + 2 |\mathbf s_{uv}|^2 + |\mathbf s_{vv}|^2\big) \, du \, dv, \qquad
\gamma \dot{\mathbf s} + \delta_{\mathbf s} E = \mathbf f
$$

**Wall motion** is how far a point has come towards the long axis since the ventricle was full. The **volume** is the
sum of the outlines' areas times the distance between slices, and the **ejection fraction** is
$(V_\text{max} - V_\text{min}) / V_\text{max}$.

T. McInerney and D. Terzopoulos, *A dynamic finite element surface model for segmentation and tracking in
multidimensional medical images with application to cardiac 4D image analysis*, 1995.
""")
