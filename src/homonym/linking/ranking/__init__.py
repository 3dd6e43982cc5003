"""From features to probabilities, and the reasons for them."""
