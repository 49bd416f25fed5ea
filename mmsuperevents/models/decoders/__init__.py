"""Decoders: from one video's per-step outputs to segments."""
