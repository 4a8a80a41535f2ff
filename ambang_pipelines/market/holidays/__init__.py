"""The holidays of an exchange after its published calendar has ended, as the bars show them."""
