from morphoscope.page import method_fold, stage_page

with stage_page("surface-reconstruction"):
    method_fold(r"""
Springs tie a surface $f(x, y)$ to the points, and it settles where their energy and its own are least:

$$
E(f) = \frac12 \iint \rho \left[ \tau \,(f_x^2 + f_y^2) + (1 - \tau)\,(f_{xx}^2 + 2 f_{xy}^2 + f_{yy}^2) \right] dx\, dy
$$

With tension $\tau = 1$ it is a **membrane**, and with $\tau = 0$ a thin **plate**. Both $\tau$ and the rigidity $\rho$
may vary from place to place: the surface folds along a **crease**, where $\tau = 1$, and tears along a **jump**, where
$\rho = 0$. They are detected where the planes that fit neighbouring points meet at an angle, or pass each other.

Relaxing one node at a time removes only wrinkles, so **multigrid** settles the broad shape on coarse grids and hands it
to finer ones. Cycles through all the grids, steered by conjugate gradients, then remove what is left of the residual.

D. Terzopoulos, *Multilevel computational processes for visual surface reconstruction*, 1983, and *The computation of
visible-surface representations*, 1988.
""")
