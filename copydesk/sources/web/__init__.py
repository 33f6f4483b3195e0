"""Sources on the web: pages, repositories and searches."""
