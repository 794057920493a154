"""From words and backgrounds to what a model hears."""
