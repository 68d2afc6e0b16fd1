"""scikit-learn takes longer to import than any other library, so only the functions that need it do."""

from threading import Lock

# Two threads that import different parts of one package at once can be handed a half-made module.
IMPORTING_SCIKIT_LEARN = Lock()
