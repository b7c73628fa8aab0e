"""Named columns of cells as they were uploaded, without titles and footers."""
