"""Tokens, TF-IDF, embeddings, search and sentiment."""
