"""What is kept on disk: exports, checkpoints and run folders, in every version."""
