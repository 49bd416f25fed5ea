"""Evaluation protocols, as plain functions on annotations and predictions."""
