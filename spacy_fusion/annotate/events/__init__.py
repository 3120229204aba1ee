"""Who did what in each sentence, and the graph that joins those events."""
