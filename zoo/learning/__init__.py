"""How a part learns, and the cache of what has been learned."""
