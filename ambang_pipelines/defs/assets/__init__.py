"""The assets, one module per group. Every step defined here joins the graph."""
