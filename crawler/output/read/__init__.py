"""Reading an output folder, even while it is being written."""
