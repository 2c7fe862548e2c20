"""Starting, resuming and spreading a run, and what happens between its rounds."""
