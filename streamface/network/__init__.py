"""Small convolutional networks, written once, trained by PyTorch and run by LiteRT."""
