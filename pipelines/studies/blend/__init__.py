"""Many recipes for one dish, blended into the few styles that they come down to."""
