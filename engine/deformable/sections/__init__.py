"""Serial sections: a cell carried from one to the next, and its shape between them."""
