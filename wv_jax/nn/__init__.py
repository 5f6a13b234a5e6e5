"""Network layers as init and apply functions."""
