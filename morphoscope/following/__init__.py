"""A hall that follows a speaker: who may see what, and the frames that all its listeners share."""
