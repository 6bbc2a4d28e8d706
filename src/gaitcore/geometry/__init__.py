"""Cameras and lenses."""
