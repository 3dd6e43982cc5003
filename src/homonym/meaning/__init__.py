"""The optional sentence encoder, and an index of its vectors. Its libraries are imported only when one is used."""
