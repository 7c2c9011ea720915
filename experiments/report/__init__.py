"""What we write: stored files, figures and layouts."""
