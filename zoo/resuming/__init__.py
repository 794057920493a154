"""How a job of many runs knows those that it has done."""
