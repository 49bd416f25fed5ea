"""Contexts: what the rest of the video adds to the logits of a step."""
