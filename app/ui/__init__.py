"""The window's presenters, a folder for each tab. They call the API, and draw through `widgets`."""
