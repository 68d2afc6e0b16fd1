"""Human motion signatures: skeletons, cycles aligned in time, and the people x actions x joint angles model."""
