"""TOP and Sparse TOP, of Bing, Bunea and Wegkamp."""
