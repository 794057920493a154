"""Where and how the arithmetic is done: devices, memory, threads, precision and compiling."""
