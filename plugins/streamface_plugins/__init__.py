"""Adapters that put a streamface Pipeline inside other programs, one module a host."""
