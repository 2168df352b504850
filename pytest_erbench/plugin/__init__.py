"""The pytest front end. Every pytest run loads it, so it imports the engine late."""
