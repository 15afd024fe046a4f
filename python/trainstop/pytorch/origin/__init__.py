"""Names where a bad step's NaN or Inf began: the op, the line, the batch's rows and their records."""
