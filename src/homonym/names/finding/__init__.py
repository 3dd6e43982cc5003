"""The name finder: people, places and organisations in running text, without a knowledge base."""
