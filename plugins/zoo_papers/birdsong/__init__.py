"""The experiments of Yildiz, von Kriegstein and Kiebel (2013), on open data."""
