"""`copydesk adopt`: a run made of the author's own post."""
