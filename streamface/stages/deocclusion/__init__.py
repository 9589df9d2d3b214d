"""Finding what covers a face, and filling the face in."""
