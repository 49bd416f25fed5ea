"""Temporal networks between the features and the head."""
