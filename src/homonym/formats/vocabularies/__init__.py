"""Thesauri and ontologies, as lists of entities."""
