"""From a dataset and a recipe to a tuned model."""
