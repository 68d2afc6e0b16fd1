from morphoscope.page import method_fold, stage_page

with stage_page("organisms"):
    method_fold(r"""
A **deformable organism** has a body, muscles, sensors and a plan. The body is a medial axis $\mathbf m_i$ with a
thickness to each side, and its muscles change the length $L_i$, the bend $\theta_i$ and the thicknesses $T_i$:

$$
\mathbf m_{i+1} = \mathbf m_i + L_i (\cos \theta_i, \sin \theta_i), \qquad
\mathbf x_i^\pm = \mathbf m_i \pm T_i^\pm \, (-\sin \theta_i, \cos \theta_i)
$$

A snake only slides downhill. The organism looks for one landmark after another, and knows what each should be like.

T. McInerney, G. Hamarneh, M. Shenton and D. Terzopoulos, *Deformable organisms for automatic medical image
analysis*, 2002.
""")
