"""Works out the state of a review from its items, the comments and the time."""
