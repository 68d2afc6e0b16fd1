"""What the pages share."""

import os

# OpenBLAS's idle threads spin for about 25 ms after each call, on cores that the kernels and the browser need.
# It reads this when NumPy is first imported.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
