"""The stages that make a knowledge base from its sources."""
