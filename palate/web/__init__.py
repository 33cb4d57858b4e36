"""The web app and the JSON API. Both read releases only, through the methods that Python users call."""
