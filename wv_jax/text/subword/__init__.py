"""BPE and WordPiece. Loops that are sequential by nature are compiled by Numba, once for each installation."""
