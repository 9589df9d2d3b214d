"""The mathematics of the two papers: arrays in, arrays out."""
