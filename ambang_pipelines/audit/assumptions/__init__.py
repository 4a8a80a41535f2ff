"""What a study takes for granted because its files can't show it."""
