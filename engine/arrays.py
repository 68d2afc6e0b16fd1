"""The array type used in annotations. Docstrings give shapes and dtypes."""

from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
