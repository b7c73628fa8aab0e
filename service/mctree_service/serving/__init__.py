"""The path of a prediction, and its cache of trees."""
