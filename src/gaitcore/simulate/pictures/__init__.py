"""Simulated photographs of people, on which the person detector and the segmenter train.

They are not meant to look real. They vary more than real pictures do, so that only a person's shape is left
to learn.
"""
