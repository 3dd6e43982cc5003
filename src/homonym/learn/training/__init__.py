"""The stages that train the classifiers of a whole knowledge base."""
