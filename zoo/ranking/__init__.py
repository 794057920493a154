"""Puts models through the same trials, each beside its shuffled control."""
