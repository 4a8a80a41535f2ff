"""What do readable rules decide? Pure functions: no files, network or clock."""
