"""The server half of the stage: what a scene declares, and how it reaches the browser."""
