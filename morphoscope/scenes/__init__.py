"""One scene a page: state and gestures in, frames out."""
