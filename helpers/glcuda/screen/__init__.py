"""A live picture: in the notebook's page, in a window, or unseen."""
