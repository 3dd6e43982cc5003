"""The features of a pair, and the factor that scores them."""
