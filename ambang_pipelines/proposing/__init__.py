"""The settings that a log and its bars show by themselves, and the questions that they leave."""
