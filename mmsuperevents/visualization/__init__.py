"""Timelines, learned filters and the HTML report."""
