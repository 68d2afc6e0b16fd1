from morphoscope.page import method_fold, stage_page

with stage_page("unsupervised"):
    method_fold(r"""
**Hidden shifts.** A picture $\mathbf x$ is a latent image $\mathbf z$ of cluster $c$, moved by an unknown
transformation $\mathbf T$, plus noise:

$$
\mathbf z \sim \mathcal N(\boldsymbol\mu_c + \boldsymbol\Lambda_c \mathbf y, \boldsymbol\Phi_c), \qquad
\mathbf y \sim \mathcal N(\mathbf 0, \mathbf I), \qquad
\mathbf x \sim \mathcal N(\mathbf T \mathbf z, \psi \mathbf I)
$$

The E step finds $p(c, \mathbf T, \mathbf y \mid \mathbf x)$. The M step averages the pictures, each moved back by every
$\mathbf T$ and weighted by that posterior. Both are correlations, so the FFT gives all shifts at once. With only
$\mathbf T = \mathbf I$ the same EM gives the plain mean, mixture and PCA (with a variance for each pixel, so strictly
factor analysis). The match with the true groups is the adjusted Rand index: 1 if perfect, and 0 for chance.

B. Frey and N. Jojic, *Transformation-invariant clustering using the EM algorithm*, PAMI 2003.

**Templates from edges.** Each picture becomes maps $I_k$ of its edges and ridges, which ignore its colours. A template
$\mathcal T$, deformation modes $S_i$ and each picture's coefficients $\mathbf s_k$ then minimise

$$\sum_k \sum_{\mathbf x} \big[I_k(\mathcal S(\mathbf x; \mathbf s_k)) - \mathcal T(\mathbf x)\big]^2, \qquad
\mathcal S(\mathbf x; \mathbf s_k) = \mathbf x + \sum_i s_{i,k}\, S_i(\mathbf x).$$

The E step fits $\mathbf s_k$; the M step updates $\mathcal T$ and the $S_i$, from coarse to fine. Squeezing a feature
has a price, or features would shrink away. The template's contours are cut into straight tokens and grouped into parts.
Springs tie each to its parent, and distance transforms find the best placement of the whole tree. IoU is
the overlap of two regions: their intersection over their union.

Kokkinos and Yuille, *Unsupervised learning of object deformation models*, ICCV 2007, and *Inference and learning with
hierarchical shape models*, IJCV 2011.

**3D from outlines.** The animal in picture $i$ is the Loop subdivision surface $M$ of the control vertices
$X_i = B_0 + \sum_m \alpha_{im} B_m$, seen by a scaled orthographic camera $\pi_i$ with rotation $R_i$. Each sample
$\mathbf s_{ij}$ of its outline, with normal $\mathbf n_{ij}$, comes from an unknown surface point $u_{ij}$:

$$
\sum_{i,j} \frac{\|\mathbf s_{ij} - \pi_i M(u_{ij} \mid X_i)\|^2}{\sigma_\text{sil}^2}
+ \frac{\|\mathbf n_{ij} - R_i N(u_{ij} \mid X_i)\|^2}{\sigma_\text{norm}^2}
+ \gamma\, \tau(u_{ij}, u_{i,j+1})
\; + E_\text{clicks} + \sum_m E_\text{thin plate}(B_m) + \sum_{i,m} \alpha_{im}^2
$$

The path $u_{ij}$ is the *contour generator*, and $\tau$ a truncated quadratic that lets it jump. Dynamic programming
finds it, and one least-squares step then moves all cameras, weights, the mean and the modes together. Modes are added one
at a time. Two terms are ours: the surface may not spill out of an outline, and its edges resist stretching.

T. Cashman and A. Fitzgibbon, *What shape are dolphins? Building 3D morphable models from 2D images*, PAMI 2013.
""")
