"""Train the person detector and the segmenter, on simulated pictures alone."""
