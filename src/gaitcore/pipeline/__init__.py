"""From a source or pushed frames to walks and names."""
