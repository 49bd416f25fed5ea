"""Heads: from steps to logits, and the loss on them."""
