"""The main window, and what stands round its tabs: the catalog, the menus and the first start."""
