"""Transforms of one video's steps and annotation."""
