"""From an output folder to an index: the embedded one that `search` reads, and those that `sync` keeps."""
