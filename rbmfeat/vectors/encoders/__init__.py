"""Pretrained encoders, which need PyTorch."""
