"""Blending searches among no models."""

FAMILIES = ()
