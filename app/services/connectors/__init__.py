"""Photographing and labelling connectors, and training their landmark models."""
