"""One module for each family of models, with the function beside its result class."""
