"""Golden cases: returns from outside the pipeline, which its markouts must reproduce."""
