"""Records a step op by op, and shows it to the debugger."""
