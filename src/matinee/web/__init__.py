"""The HTTP API and the page. Routes parse, call the recommender and print."""
