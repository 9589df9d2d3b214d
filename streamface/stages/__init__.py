"""The hallucinators and de-occluders."""
