"""The sensitivities, cuts, other anchors and positions of a study."""
