"""TEI: as documents, as labels, as a knowledge base, and as output."""
