"""Looking ahead on learned values, and solving endings: the kernels and what drives them."""
