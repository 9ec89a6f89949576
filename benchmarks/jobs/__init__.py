"""Small jobs with a checked result, which a model does in real Pi, with pimask and without."""
