"""The report's content: one function for each section, from the tables to blocks."""
