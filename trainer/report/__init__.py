"""Reports, each one offline HTML file."""
