"""What was really traded, beside what was signalled."""
