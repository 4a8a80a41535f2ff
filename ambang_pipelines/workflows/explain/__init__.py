"""`ambang explain`: one signal or receipt, worked step by step."""
