"""What the shape and appearance pages share: landmarked pictures, fitting, and placing landmarks by hand."""
