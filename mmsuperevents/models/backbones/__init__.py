"""Backbones: from frames to one feature vector per step."""
