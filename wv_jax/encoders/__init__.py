"""Vectors that depend on their context: BERT, and a bidirectional LSTM language model."""
