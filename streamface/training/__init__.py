"""Making models from a folder of photographs."""
