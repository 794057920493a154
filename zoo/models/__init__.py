"""Makes named models, by training or by importing them."""
