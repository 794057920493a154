"""The one description of a job, and the flags that fill it."""
