"""The job's weights and optimisers as a whole: copies in memory for `rewind`, and on disk for a restart."""
