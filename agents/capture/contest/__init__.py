"""The interface that contest team files are written against, as a layer over our rules."""
