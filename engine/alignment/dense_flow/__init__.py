"""The two stages of optical flow at one level."""
