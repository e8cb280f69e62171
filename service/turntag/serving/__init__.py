"""The labelling pipeline over a store: the queue, fair shares and pacing. It knows no HTTP."""
