"""Public data sets as they lie in the data folder."""
