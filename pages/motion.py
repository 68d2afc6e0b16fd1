from morphoscope.page import method_fold, stage_page

with stage_page("motion"):
    method_fold(r"""
Each take is reduced to one **cycle**, and the cycles are aligned in time. Less each action's mean, they form a tensor of
people × actions × joint angles, which the N-mode SVD splits:

$$
\mathcal D = \mathcal Z \times_1 \mathbf P \times_2 \mathbf A \times_3 \mathbf J, \qquad
\mathcal B = \mathcal Z \times_2 \mathbf A \times_3 \mathbf J
$$

A row of $\mathbf P$ is a person's **motion signature**, the same in all their actions. Someone new, seen doing action
$a$, has the signature that best explains that cycle, and it gives every other action $b$:

$$
\mathbf p = \arg\min \lVert \mathbf d_a - \mathbf B_a^\top \mathbf p \rVert^2 + \lambda \lVert \mathbf p \rVert^2, \qquad
\mathbf d_b = \mathbf B_b^\top \mathbf p
$$

The paper has $\lambda = 0$; with few people, a little pull towards the average does better. An error is the root mean
square, over joints and the cycle, of the angle between a joint's rotation and the true one. Figures side by side keep
the same time.

M. A. O. Vasilescu, *Human motion signatures: analysis, synthesis, recognition*, ICPR 2002.
""")
