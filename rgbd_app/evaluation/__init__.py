"""Evaluation protocols, their results, and the tables, plots and reports made from them."""
