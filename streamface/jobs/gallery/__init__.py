"""`--faces`: each track's best view and clip, and an index of them."""
