"""The methods that the two papers compare against, one to a file."""
